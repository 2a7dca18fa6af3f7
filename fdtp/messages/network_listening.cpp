// How a network accepts connections, and finds the port or the server that each is for.

#include "fdtp/messages/network.hpp"
#include "fdtp/messages/reception.hpp"
#include "fdtp/tls/no_master.hpp"
#include "fdtp/tls/sockets.hpp"

namespace p2hp {

void Network::listen(Descriptor listener) {
  allow_many_sockets();
  listener_ = std::move(listener);
  listener_watch_.emplace(loop_, listener_.get(), [this] { accept(); });
  listener_watch_->await_readable();
}

void Network::serve(const Service& service, std::function<void(TlsStream)> take) {
  tls_.offer(service);
  data_servers_[service.protocol()] = std::move(take);
}

void Network::serve_data(wire::Role role, std::function<void(TlsStream)> take,
                         std::function<void(const std::string&)> cut) {
  serve({role, Service::Channel::data}, std::move(take));
  if (cut) data_cutters_.push_back(std::move(cut));
}

void Network::serve_https(std::function<void(TlsStream)> take) {
  data_servers_[""] = take;
  // Its certificate is kept as that of no role.
  serve({wire::STRANGER, Service::Channel::https}, std::move(take));
}

void Network::serve_relay(std::function<void(TlsStream)> take) {
  serve({wire::DISPATCHER, Service::Channel::relay}, std::move(take));
}

void Network::serve_site_files(std::function<void(TlsStream)> take) {
  serve({wire::DATAPOOL, Service::Channel::site_files}, std::move(take));
}

void Network::accept() {
  try {
    if (Descriptor socket = accept_from(listener_.get())) {
      const LinkId id = new_link();
      const Reception::Verdict verdict = reception_->admit(id, socket.get());
      if (verdict.displaced != LinkId::none) {
        lose(verdict.displaced, {ErrorCode::unavailable, "too many connections are half open"});
      }
      if (verdict.admitted) {
        TlsStream stream = tls_.accept(std::move(socket));
        const std::shared_ptr<Connection> connection = connect(id);
        reception_->hold(id, connection);
        connection->start(std::move(stream));
      }
    }
    listener_watch_->await_readable();
  } catch (const Error& error) {
    // Out of descriptors, most likely; the next tick listens again.
    reception_->complain(error.what());
  }
}

/// After every handshake. A connection that was dialled has its port already.
void Network::route(LinkId id, const TlsStream& stream) {
  End& end = ends_.at(id);
  end.link.peer = stream.peer();
  const bool is_revoked = revoked_.contains(end.link.peer.name);
  const auto port = ports_.find(stream.protocol());
  if (end.port == nullptr && port != ports_.end()) {
    // Its handshake began while this was still the master.
    if (!is_master_ &&
        Service{port->second->member().role, port->second->channel_}.follows_master())
      return forget(id)->connection->end();
    if (const std::optional<Error> refusal = reception_->seat(id, end.link.peer))
      return forget(id)->connection->close(refusal);
    end.port = port->second;
  }
  if (end.link.peer.role != wire::STRANGER && !is_revoked) reception_->proven(id);
  if (end.port == nullptr) return hand_over(id, stream.protocol(), is_revoked);
  if (is_revoked) return cut_off(id);
  if (!sites_.sites().empty()) tell_sites(end);
}

void Network::hand_over(LinkId id, const std::string& protocol, bool is_revoked) {
  if (protocol == referral_protocol) return refer(forget(id)->connection->release());
  const auto server = data_servers_.find(protocol);
  if (server == data_servers_.end()) throw Error(ErrorCode::protocol, "it named no service");
  // The Datapool refuses a revoked member by itself, in words that its client can show.
  if (is_revoked && protocol != Service{.channel = Service::Channel::data}.protocol()) {
    return forget(id)->connection->end();
  }
  server->second(forget(id)->connection->release());
}

}  // namespace p2hp

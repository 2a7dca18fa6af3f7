#include "fdtp/messages/network.hpp"

#include <fmt/format.h>

#include "fdtp/messages/reception.hpp"

namespace p2hp {

Network::Port::Port(Network& network, wire::Role role, bool listens, Service::Channel channel)
    : network_(network), member_(network.tls_.member(role)), channel_(channel) {
  if (!listens) return;
  std::vector<Service> services = {{role, channel}};
  if (role == wire::DATAPOOL && channel == Service::Channel::messages)
    services.push_back({role, Service::Channel::joining});
  for (const Service& service : services) {
    network.tls_.offer(service);
    network.ports_[service.protocol()] = this;
  }
}

LinkId Network::Port::dial(wire::Role role, const Addresses& addresses) {
  const bool has_channels =
      role == wire::DISPATCHER || role == wire::WORKER || channel_ == Service::Channel::sites;
  const Service service{role, has_channels ? channel_ : Service::Channel::messages};
  if (!addresses.empty()) return network_.dial_over_tls(*this, service, addresses);
  return network_.dial_pool(*this, service);
}

void Network::Port::send(LinkId link, wire::Message&& message) {
  if (member_.role == wire::DATAPOOL) network_.overhear(message);
  const auto end = network_.ends_.find(link);
  if (end == network_.ends_.end()) return;
  if (message.has_joined()) network_.reception_->proven(link);
  if (end->second.connection) return end->second.connection->send(message);
  network_.in_memory_.emplace_back(end->second.twin, std::move(message));
  network_.loop_.post([&network = network_] {
    auto [to, oldest] = std::move(network.in_memory_.front());
    network.in_memory_.pop_front();
    network.arrive(to, std::move(oldest));
  });
}

void Network::Port::close(LinkId link, const std::optional<Error>& reason) {
  const std::optional<End> end = network_.forget(link, reason);
  if (!end) return;
  if (end->connection) return end->connection->close(reason);
  network_.loop_.post([&network = network_, twin = end->twin, reason] {
    network.lose(twin, reason.value_or(Error(ErrorCode::unavailable, "the link was closed")));
  });
}

void Network::Port::note(const std::string& text) {
  log(LogLevel::info, text);
}

void Network::Port::log(LogLevel level, const std::string& text) {
  network_.log_({role_name(member_.role) + ": " + text, level});
}

void Network::Port::set_paused(LinkId link, bool paused) {
  const auto end = network_.ends_.find(link);
  if (end != network_.ends_.end() && end->second.connection) {
    end->second.connection->set_paused(paused);
  }
}

Network::Network(EventLoop& loop, TlsContext& tls, Addresses pool, Log log)
    : loop_(loop),
      tls_(tls),
      pool_(std::move(pool)),
      log_(std::move(log)),
      reception_(std::make_unique<Reception>(
          [this](const std::string& line) { log_({line, LogLevel::warning}); })),
      ticker_(loop, [this] { tick(); }) {
  ticker_.ring_by(Clock::now() + Connection::tick_interval);
}

Network::~Network() = default;

std::shared_ptr<Connection> Network::connect(LinkId id) {
  End& end = ends_[id];
  end.link.id = id;
  end.connection = std::make_shared<Connection>(
      loop_, Connection::Handlers{
                 .on_greeted = [this, id](const TlsStream& stream) { route(id, stream); },
                 .on_message = [this, id](wire::Message&& body) { arrive(id, std::move(body)); },
                 .on_lost = [this, id](const Error& why) { lose(id, why); }});
  return end.connection;
}

LinkId Network::dial_pool(Port& from, const Service& service) {
  if (hosts_datapool()) {
    const auto local = ports_.find(service.protocol());
    if (is_master_ && local != ports_.end()) return dial_in_memory(from, *local->second);
    // Every site's monitor and dispatcher have one name, so only the master's may reach the pool.
    const wire::Role as = from.member().role;
    if (!is_master_ && (as == wire::MONITOR || as == wire::DISPATCHER)) {
      const LinkId id = new_link();
      ends_[id] = {.port = &from, .link = {id}};
      return id;
    }
  }
  return dial_over_tls(from, service, tls_.with_sites(pool_));
}

LinkId Network::dial_in_memory(Port& from, Port& to) {
  const LinkId near = new_link();
  const LinkId far = new_link();
  ends_[near] = {.port = &from, .link = {near, to.member()}, .twin = far};
  ends_[far] = {.port = &to, .link = {far, from.member()}, .twin = near};
  return near;
}

LinkId Network::dial_over_tls(Port& from, const Service& service, const Addresses& addresses) {
  const LinkId id = new_link();
  const std::shared_ptr<Connection> connection = connect(id);
  ends_[id].port = &from;
  const wire::Role as = from.member().role;
  diallers_[id] = std::jthread([=, this,
                                weak = std::weak_ptr(connection)](const std::stop_token& stop) {
    try {
      loop_.post(
          [weak, stream = std::make_shared<TlsStream>(tls_.dial(as, service, addresses, stop))] {
            if (const auto waiting = weak.lock()) waiting->start(std::move(*stream));
          });
    } catch (const Error& error) {
      // Copies of an Error share their text in a way that ThreadSanitizer takes for a race.
      loop_.post([this, id, code = error.code(), text = std::string(error.what())] {
        lose(id, {code, text});
      });
    }
    loop_.post([=, this] { diallers_.erase(id); });
  });
  return id;
}

void Network::arrive(LinkId id, wire::Message&& message) {
  const auto end = ends_.find(id);
  if (end == ends_.end()) return;
  const Link from = end->second.link;  // the receiver may close it
  if (from.peer.role == wire::STRANGER) reception_->count_request(id);
  if (from.peer.role == wire::DATAPOOL) overhear(message);
  if (take_sites(end->second, message)) return;
  end->second.port->on_message(from, std::move(message));
}

void Network::overhear(const wire::Message& from_datapool) {
  note_revocations(from_datapool);
  note_sites(from_datapool);
}

void Network::lose(LinkId id, const Error& why) {
  const std::optional<End> end = forget(id, why);
  if (!end) return;
  if (end->connection) end->connection->close(std::nullopt);
  const Peer& peer = end->link.peer;
  if (end->port == nullptr) {
    if (!why.retryable()) reception_->complain(fmt::format("refused a connection: {}", why.what()));
  } else if (peer.name.empty()) {
    end->port->on_link_lost(id, why);
  } else {
    end->port->on_link_lost(id, {why.code(), fmt::format("lost the {} {}: {}", role_name(peer.role),
                                                         peer.name, why.what())});
  }
}

std::optional<Network::End> Network::forget(LinkId id, const std::optional<Error>& why) {
  auto end = ends_.extract(id);
  if (end.empty()) return std::nullopt;
  reception_->unseat(id, end.mapped().link.peer);
  if (why && why->code() == ErrorCode::denied && end.mapped().link.peer.role == wire::DATAPOOL) {
    refusal_ = why;
  }
  const std::shared_ptr<Connection>& connection = end.mapped().connection;
  if (connection && !connection->is_over()) closing_.push_back(connection);
  if (const auto dialler = diallers_.find(id); dialler != diallers_.end()) {
    dialler->second.request_stop();
  }
  return std::move(end.mapped());
}

void Network::tick() {
  std::erase_if(closing_, [](const auto& connection) { return connection->is_over(); });
  std::vector<std::shared_ptr<Connection>> connections = closing_;
  for (const auto& [id, end] : ends_) {
    if (end.connection) connections.push_back(end.connection);
  }
  for (const auto& connection : connections) connection->tick();
  reception_->tick();
  if (listener_watch_) listener_watch_->await_readable();
  ticker_.ring_by(Clock::now() + Connection::tick_interval);
}

}  // namespace p2hp

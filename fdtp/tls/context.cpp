#include "fdtp/tls/context.hpp"

#include <openssl/ssl.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <mutex>

#include "fdtp/identity/openssl.hpp"
#include "fdtp/schema/members.pb.h"
#include "fdtp/tls/no_master.hpp"
#include "fdtp/tls/race.hpp"
#include "fdtp/tls/sockets.hpp"
#include "fdtp/values/address.hpp"
#include "fdtp/values/frames.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp {

using openssl::require;

namespace {

/// A certificate is good as soon as it exists, whichever of two PCs has the wrong date.
int forgive_early_use(int passed, X509_STORE_CTX* verification) {
  if (X509_STORE_CTX_get_error(verification) != X509_V_ERR_CERT_NOT_YET_VALID) return passed;
  X509_STORE_CTX_set_error(verification, X509_V_OK);
  return 1;
}

std::string read_frame(TlsStream& stream, const std::stop_token& stop) {
  FrameReader incoming(limits::worker_frame);
  std::array<char, 4096> buffer;
  while (true) {
    if (const auto body = incoming.next()) return std::string(*body);
    const std::size_t size = stream.try_read(buffer);
    if (size == 0) stream.wait(dial_limit, stop);
    incoming.feed({buffer.data(), size});
  }
}

}  // namespace

struct TlsContext::State {
  struct Credentials {
    openssl::Certificate certificate;
    openssl::Key key;
  };

  State();
  bool present(SSL* session, wire::Role role) const;
  bool agree(SSL* session, const Service& service) const;

  bool is_left_to_master(std::string_view names) const;
  TlsStream greet(Descriptor socket, wire::Role as, std::string_view protocol) const;
  void ask_for_sites(const std::string& replica, const std::stop_token& stop);

  static int choose_service(SSL* session, const unsigned char** choice, unsigned char* choice_size,
                            const unsigned char* names, unsigned size, void* self);
  static int look_at_hello(SSL* session, int* alert, void* self);
  static int verify_by_fingerprint(X509_STORE_CTX* verification, void* self);

  openssl::Owned<SSL_CTX, SSL_CTX_free> context{SSL_CTX_new(TLS_method())};
  openssl::Certificate authority;
  std::string authority_fingerprint;
  mutable std::mutex identities_mutex;
  std::map<wire::Role, Credentials> identities;
  std::map<std::string, Service, std::less<>> services;
  std::atomic<bool> is_replica = false;
  mutable std::mutex sites_mutex;
  std::vector<std::string> sites;
};

TlsContext::State::State() {
  SSL_CTX* const settings = context.get();
  require(settings != nullptr && SSL_CTX_set_min_proto_version(settings, TLS1_3_VERSION) == 1 &&
              SSL_CTX_set_ciphersuites(settings,
                                       "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256") == 1,
          "cannot set up TLS");
  // Whatever the system prefers: with P-384, a handshake takes several times as long.
  require(SSL_CTX_set1_groups_list(settings, "X25519:P-256") == 1, "cannot set up TLS");
  SSL_CTX_set_verify(settings, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT,
                     forgive_early_use);
  SSL_CTX_set_num_tickets(settings, 0);
  SSL_CTX_set_session_cache_mode(settings, SSL_SESS_CACHE_OFF);
  // Frames carry their length, so a connection that is cut cannot pass for a whole message.
  SSL_CTX_set_options(settings, SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(settings, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                 SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
  SSL_CTX_set_read_ahead(settings, 1);
  SSL_CTX_set_alpn_select_cb(settings, choose_service, this);
  SSL_CTX_set_client_hello_cb(settings, look_at_hello, this);
  // The certificate is chosen with the service. Unless it is told that one will come, OpenSSL
  // takes a server without any for unable to speak TLS 1.3.
  SSL_CTX_set_cert_cb(settings, [](SSL*, void*) { return 1; }, nullptr);
}

bool TlsContext::State::present(SSL* session, wire::Role role) const {
  const std::scoped_lock lock(identities_mutex);
  const auto identity = identities.find(role);
  return identity != identities.end() &&
         SSL_use_certificate(session, identity->second.certificate.get()) == 1 &&
         SSL_use_PrivateKey(session, identity->second.key.get()) == 1;
}

bool TlsContext::State::agree(SSL* session, const Service& service) const {
  if (!present(session, service.role)) return false;
  const bool is_https = service.channel == Service::Channel::https;
  if (!is_https && service.channel != Service::Channel::joining) return true;
  SSL_set_verify(session, SSL_VERIFY_NONE, nullptr);
  return is_https || SSL_add1_chain_cert(session, authority.get()) == 1;
}

int TlsContext::State::choose_service(SSL* session, const unsigned char** choice,
                                      unsigned char* choice_size, const unsigned char* names,
                                      unsigned size, void* self) {
  const State& state = *static_cast<State*>(self);
  // OpenSSL has checked that the list is a sequence of lengths and names.
  for (unsigned at = 0; at < size; at += 1 + names[at]) {
    const std::string_view name(reinterpret_cast<const char*>(names + at + 1), names[at]);
    // A joiner must be able to trust a referral, so it is greeted as a join is.
    const auto service = state.services.find(
        name == referral_protocol ? Service{.channel = Service::Channel::joining}.protocol()
                                  : std::string(name));
    if (service == state.services.end() || !state.agree(session, service->second)) continue;
    *choice = names + at + 1;
    *choice_size = names[at];
    return SSL_TLSEXT_ERR_OK;
  }
  return SSL_TLSEXT_ERR_ALERT_FATAL;
}

/// `names` is the hello's list, which nobody has checked yet: its length, and then each name with
/// its own. Of our diallers' lists that is one name.
bool TlsContext::State::is_left_to_master(std::string_view names) const {
  constexpr std::size_t lengths = 3;
  const std::string_view name = names.substr(std::min(lengths, names.size()));
  if (!is_replica || name == referral_protocol) return false;
  const auto service = services.find(name);
  return service == services.end() || service->second.follows_master();
}

/// Many HTTPS clients name no protocol.
int TlsContext::State::look_at_hello(SSL* session, int* alert, void* self) {
  const State& state = *static_cast<State*>(self);
  const auto https = state.services.find(Service{.channel = Service::Channel::https}.protocol());
  const unsigned char* names = nullptr;
  std::size_t size = 0;
  const bool names_one =
      SSL_client_hello_get0_ext(session, TLSEXT_TYPE_application_layer_protocol_negotiation, &names,
                                &size) == 1;
  if (state.is_left_to_master({reinterpret_cast<const char*>(names), size})) {
    *alert = SSL_AD_ACCESS_DENIED;
    return SSL_CLIENT_HELLO_ERROR;
  }
  return names_one || https == state.services.end() || state.agree(session, https->second)
             ? SSL_CLIENT_HELLO_SUCCESS
             : SSL_CLIENT_HELLO_ERROR;
}

int TlsContext::State::verify_by_fingerprint(X509_STORE_CTX* verification, void* self) {
  const auto* shown = X509_STORE_CTX_get0_untrusted(verification);
  for (int i = 0; i < sk_X509_num(shown); ++i) {
    X509* const certificate = sk_X509_value(shown, i);
    if (openssl::fingerprint(certificate) == static_cast<State*>(self)->authority_fingerprint) {
      X509_STORE_add_cert(X509_STORE_CTX_get0_store(verification), certificate);
    }
  }
  return X509_verify_cert(verification);
}

TlsContext::TlsContext(const std::string& authority) : state_(std::make_unique<State>()) {
  state_->authority = openssl::read_certificate(authority);
  require(X509_STORE_add_cert(SSL_CTX_get_cert_store(state_->context.get()),
                              state_->authority.get()) == 1,
          "cannot trust the pool's authority");
}

TlsContext::TlsContext(Fingerprint authority) : state_(std::make_unique<State>()) {
  state_->authority_fingerprint = std::move(authority.bytes);
  SSL_CTX_set_cert_verify_callback(state_->context.get(), State::verify_by_fingerprint,
                                   state_.get());
}

TlsContext::~TlsContext() = default;

void TlsContext::add_identity(wire::Role role, const Identity& identity) {
  State::Credentials credentials{openssl::read_certificate(identity.certificate),
                                 openssl::read_key(identity.key)};
  const std::scoped_lock lock(state_->identities_mutex);
  state_->identities[role] = std::move(credentials);
}

Peer TlsContext::member(wire::Role role) const {
  const std::scoped_lock lock(state_->identities_mutex);
  return subject_of(state_->identities.at(role).certificate.get());
}

void TlsContext::offer(const Service& service) {
  state_->services[service.protocol()] = service;
}

void TlsContext::set_replica(bool is_replica) {
  state_->is_replica = is_replica;
}

void TlsContext::set_sites(std::vector<std::string> addresses) {
  const std::scoped_lock lock(state_->sites_mutex);
  state_->sites = std::move(addresses);
}

bool TlsContext::has_sites() const {
  return !with_sites({}).empty();
}

std::vector<std::string> TlsContext::with_sites(std::vector<std::string> addresses) const {
  const std::scoped_lock lock(state_->sites_mutex);
  add_new_addresses(addresses, state_->sites);
  return addresses;
}

TlsStream TlsContext::accept(Descriptor socket) const {
  SSL* const session = SSL_new(state_->context.get());
  TlsStream stream(std::move(socket), session);
  SSL_set_accept_state(session);
  return stream;
}

TlsStream TlsContext::State::greet(Descriptor socket, wire::Role as,
                                   std::string_view protocol) const {
  finish_connection(socket.get());
  SSL* const session = SSL_new(context.get());
  TlsStream stream(std::move(socket), session);
  SSL_set_connect_state(session);
  X509_VERIFY_PARAM_set_flags(SSL_get0_param(session), X509_V_FLAG_NO_CHECK_TIME);
  const std::string names = char(protocol.size()) + std::string(protocol);
  require((as == wire::STRANGER || present(session, as)) &&
              SSL_set_alpn_protos(session, reinterpret_cast<const unsigned char*>(names.data()),
                                  names.size()) == 0,
          "cannot start TLS");
  return stream;
}

void TlsContext::State::ask_for_sites(const std::string& replica, const std::stop_token& stop) {
  const auto ask = [&](Descriptor socket) {
    return greet(std::move(socket), wire::STRANGER, referral_protocol);
  };
  wire::Sites told;
  try {
    std::vector<std::string> refusing;
    TlsStream stream = race({replica}, wire::DATAPOOL, stop, ask, refusing);
    if (!told.ParseFromString(read_frame(stream, stop))) return;
  } catch (const Error&) {
    return;  // its refusal says more
  }
  const std::scoped_lock lock(sites_mutex);
  for (const wire::Endpoint& site : told.sites()) add_new_addresses(sites, site.addresses());
}

TlsStream TlsContext::dial(wire::Role as, const Service& service,
                           const std::vector<std::string>& addresses,
                           const std::stop_token& stop) const {
  const auto greet = [&](Descriptor socket) {
    return state_->greet(std::move(socket), as, service.protocol());
  };
  std::vector<std::string> replicas;
  try {
    return race(addresses, service.role, stop, greet, replicas);
  } catch (const Error&) {
    if (replicas.empty() || !service.follows_master()) throw;
    // The master may be a site that this process has not heard of.
    for (const std::string& replica : replicas) state_->ask_for_sites(replica, stop);
    if (with_sites(addresses) == addresses) throw;
  }
  return race(with_sites(addresses), service.role, stop, greet, replicas);
}

}  // namespace p2hp

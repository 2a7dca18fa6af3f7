#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "fdtp/identity/certificates.hpp"
#include "fdtp/tls/service.hpp"
#include "fdtp/tls/stream.hpp"

namespace p2hp {

/// What one process trusts and who it is: one authority, and an identity for each of its roles.
/// Any thread may dial and accept, and may replace an identity meanwhile by adding it again.
class TlsContext {
 public:
  /// For a member, with the authority's certificate in PEM.
  explicit TlsContext(const std::string& authority);

  /// For joining: trusts the authority that has this fingerprint, once a server shows it.
  struct Fingerprint {
    std::string bytes;
  };
  explicit TlsContext(Fingerprint authority);

  ~TlsContext();

  void add_identity(wire::Role role, const Identity& identity);

  /// Who this process is in a role that it has.
  Peer member(wire::Role role) const;

  /// Lets `accept` agree to a service of a role that it has.
  void offer(const Service& service);

  /// Meanwhile `accept` refuses the services that follow the master, in a way that has the dialler
  /// go on to another site.
  void set_replica(bool is_replica);

  /// Where the Datapool's sites listen, as far as this process has heard.
  void set_sites(std::vector<std::string> addresses);
  bool has_sites() const;
  /// Those addresses, after the ones given.
  std::vector<std::string> with_sites(std::vector<std::string> addresses) const;

  /// The handshake has yet to be made. It demands a certificate for every service but joining.
  TlsStream accept(Descriptor socket) const;

  /// Blocks. Looks every name up afresh, tries all addresses at once, and returns the first
  /// connection whose peer proves that it has the service's role.
  TlsStream dial(wire::Role as, const Service& service, const std::vector<std::string>& addresses,
                 const std::stop_token& stop = {}) const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace p2hp

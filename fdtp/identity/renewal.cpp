#include "fdtp/identity/renewal.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "fdtp/identity/openssl.hpp"
#include "fdtp/identity/sharing.hpp"

namespace p2hp {

wire::Renew renewal_request(const Identity& identity) {
  wire::Renew request;
  request.set_public_key(public_key_of(identity.key));
  return request;
}

Identity store_renewal(const Home& home, wire::Role role, const std::string& certificate) {
  const Descriptor lock = open_file(shared_home(home) / "renewal.lock", O_RDWR | O_CREAT);
  checked(::flock(lock.get(), LOCK_EX), "cannot lock " + home.folder().string());
  Identity identity = home.identity(role);
  if (X509_check_private_key(openssl::read_certificate(certificate).get(),
                             openssl::read_key(identity.key).get()) != 1) {
    ERR_clear_error();
    return identity;
  }
  identity.certificate = certificate;
  home.save(role, identity);
  return identity;
}

Identity current_identity(const Home& home, wire::Role role) {
  Identity identity = home.identity(role);
  const Identity authority = home.authority();
  if (authority.key.empty()) return identity;
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  if (now - issue_date(identity.certificate) < renewal_age) return identity;
  const Peer member = subject_of(openssl::read_certificate(identity.certificate).get());
  identity.certificate = issue_certificate(authority, member, public_key_of(identity.key));
  try {
    return store_renewal(home, role, identity.certificate);
  } catch (const Error&) {
    return identity;  // on a full disk it serves this process alone
  }
}

}  // namespace p2hp

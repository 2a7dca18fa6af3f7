#pragma once

#include <map>
#include <optional>
#include <string>

#include "datapool/server/ledger/books.hpp"
#include "datapool/server/ledger/components/mailboxes.hpp"
#include "datapool/server/ledger/directory.hpp"

namespace p2hp::datapool {

/// The service directory: the leases of components, beside the pool's own roles. Like a monitor's,
/// they are not stored, and after a restart their holders register again.
class Services {
 public:
  /// A component's owner, and its name.
  using Name = std::pair<std::string, std::string>;

  struct Lease {
    std::string key;
    std::string description;
    Addresses addresses;
    bool open = false;
    bool ends_with_link = false;
    std::int64_t millis = 0;
    LinkId link = LinkId::none;
    std::int64_t ends = 0;  // on the pool's clock
  };

  /// What those wait for who want to hear of a registration.
  static constexpr const char* topic = "services";

  /// The component whose order of jobs counts.
  static Name scheduler() { return {role_name(wire::OWNER), "scheduler"}; }

  explicit Services(const Directory& monitors) : monitors_(monitors) {}

  /// Registers or renews. Throws if another lease has the name, or there are too many.
  const Lease& grant(Books& books, const Name& name, Lease lease);
  /// Throws `stale` unless the key is that of the name's lease.
  const Lease& require(const Name& name, const std::string& key) const;
  void renew(const Books& books, const Name& name, LinkId link);
  /// `how` completes "the component ...".
  void end(Books& books, const Name& name, const std::string& kind, const std::string& how);

  /// A dispatcher is listed for as long as its link lasts.
  void add_dispatcher(Books& books, const wire::Endpoint& dispatcher, LinkId link);

  /// What ends with the link goes at the next `expire`.
  void forget(LinkId link);
  void expire(Books& books);
  /// When to call that again at the latest, on the pool's clock.
  std::optional<std::int64_t> next_expiry() const { return next_expiry_; }

  /// Whether the Datapool has only just started, so that a component may be on its way back.
  bool awaits_components(const Books& books) const { return books.clock < settled_; }

  const std::map<Name, Lease>& components() const { return components_; }
  std::vector<wire::Endpoint> dispatchers() const;
  const Directory& monitors() const { return monitors_; }
  Mailboxes& mailboxes() { return mailboxes_; }

 private:
  void expire_by(std::int64_t time) { next_expiry_ = std::min(time, next_expiry_.value_or(time)); }

  const Directory& monitors_;
  std::map<Name, Lease> components_;
  std::map<std::string, std::pair<wire::Endpoint, LinkId>> dispatchers_;
  Mailboxes mailboxes_;
  std::optional<std::int64_t> next_expiry_ = 0;
  std::int64_t settled_ = 0;
};

/// "ann/echo"
inline std::string full_name(const Services::Name& name) {
  return name.first + "/" + name.second;
}

}  // namespace p2hp::datapool

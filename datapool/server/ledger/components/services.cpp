#include "datapool/server/ledger/components/services.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "datapool/server/ledger/components/events.hpp"
#include "datapool/server/ledger/components/ranks.hpp"

namespace p2hp::datapool {
namespace {

constexpr std::ptrdiff_t most_per_user = 100;

void tell(Books& books, const Services::Name& name, bool open, const std::string& kind,
          const std::string& what) {
  events::append(books, {.kind = kind,
                         .text = fmt::format("the component {} {}", full_name(name), what),
                         .user = open ? "" : name.first,
                         .subjects = {name.second},
                         .details = {{"role", "component"}, {"owner", name.first}}});
}

void tell_of_dispatcher(Books& books, const std::string& name, const std::string& kind,
                        const std::string& what) {
  events::append(books, {.kind = kind,
                         .text = fmt::format("the dispatcher {} {}", name, what),
                         .subjects = {name},
                         .details = {{"role", "dispatcher"}}});
}

}  // namespace

const Services::Lease& Services::grant(Books& books, const Name& name, Lease lease) {
  expire(books);
  const auto held = components_.find(name);
  if (held != components_.end() && held->second.key != lease.key) {
    throw Error(ErrorCode::failed,
                fmt::format("a component named {} is registered already; stop that one, or if it "
                            "has died wait {} s for its lease to end",
                            name.second, (held->second.ends - books.clock + 999) / 1000));
  }
  if (held == components_.end()) {
    const auto first = components_.lower_bound({name.first, ""});
    if (std::distance(first, components_.lower_bound({name.first + '\0', ""})) == most_per_user) {
      throw Error(
          ErrorCode::invalid,
          fmt::format("a user has at most {} components; see `p2hp services`", most_per_user));
    }
    tell(books, name, lease.open, "service.registered", "has registered");
    books.changed_topics.insert(topic);
  }
  const LinkId link = lease.link;
  const Lease& granted = components_[name] = std::move(lease);
  renew(books, name, link);
  return granted;
}

const Services::Lease& Services::require(const Name& name, const std::string& key) const {
  const auto held = components_.find(name);
  if (held != components_.end() && held->second.key == key) return held->second;
  throw Error(ErrorCode::stale, "the component's lease has ended; register it again");
}

void Services::renew(const Books& books, const Name& name, LinkId link) {
  Lease& lease = components_.at(name);
  lease.link = link;
  lease.ends = books.clock + lease.millis;
  expire_by(lease.ends);
}

void Services::end(Books& books, const Name& name, const std::string& kind,
                   const std::string& how) {
  const auto ended = components_.extract(name);
  const Name& own = ended.key();
  mailboxes_.close(books, full_name(own));
  if (own == scheduler()) ranks::withdraw(books);
  tell(books, own, ended.mapped().open, kind, how);
}

void Services::add_dispatcher(Books& books, const wire::Endpoint& dispatcher, LinkId link) {
  if (dispatchers_.insert_or_assign(dispatcher.name(), std::pair(dispatcher, link)).second)
    tell_of_dispatcher(books, dispatcher.name(), "service.registered", "has registered");
}

void Services::forget(LinkId link) {
  for (auto& [name, lease] : components_) {
    if (lease.link != link || !lease.ends_with_link) continue;
    lease.link = LinkId::none;
    expire_by(lease.ends = 0);
  }
  for (auto& [name, dispatcher] : dispatchers_) {
    if (dispatcher.second != link) continue;
    dispatcher.second = LinkId::none;
    expire_by(0);
  }
}

void Services::expire(Books& books) {
  if (!next_expiry_ || *next_expiry_ > books.clock) return;
  for (auto next = components_.begin(); next != components_.end();) {
    const auto& [name, lease] = *next++;
    if (lease.ends > books.clock) continue;
    end(books, name, "service.lost",
        lease.link == LinkId::none ? "has disconnected" : "has let its lease expire");
  }
  for (auto next = dispatchers_.begin(); next != dispatchers_.end();) {
    const auto entry = next++;
    if (entry->second.second != LinkId::none) continue;
    tell_of_dispatcher(books, dispatchers_.extract(entry).key(), "service.lost",
                       "has disconnected");
  }
  next_expiry_.reset();
  if (settled_ == 0) settled_ = books.clock + reporting_grace / 1ms;
  if (awaits_components(books)) expire_by(settled_);
  for (const auto& [name, lease] : components_) expire_by(lease.ends);
}

std::vector<wire::Endpoint> Services::dispatchers() const {
  std::vector<wire::Endpoint> all;
  for (const auto& [name, dispatcher] : dispatchers_) all.push_back(dispatcher.first);
  return all;
}

}  // namespace p2hp::datapool

#include "datapool/dht/errand.hpp"

#include <algorithm>

#include "datapool/dht/limits.hpp"
#include "datapool/dht/verbs.hpp"

namespace p2hp::dht {
namespace {

using overlay::Errands;
using overlay::Findings;

/// With a pause before each: how long a missing key waits for members that are catching up.
constexpr int most_rounds = 30;

/// A longer record is not sent on the chance that a member is its holder.
constexpr std::size_t longest_bold_record = 4 * limits::kibibyte;

}  // namespace

Errand::Errand(Kind kind, std::string record)
    : kind_(kind),
      place_(Record(record).place()),
      record_(std::move(record)),
      is_wary_(kind == Kind::repair || record_.size() > longest_bold_record) {}

void Errand::find_holders(Desk& desk) {
  desk.holders.clear();
  visits_.reserve(replicas);
  circle_ = 0;
  settled_ = 0;
  desk.table.walk(place_.key, [&](const SharedContact& member) {
    if (member->is_absent()) has_passed_absent_ = true;
    if (member->is_gone() || member->stand == overlay::OUTSIDE) return true;
    const std::size_t place = std::ranges::find(visits_, member, &Visit::member) - visits_.begin();
    if (place == visits_.size()) visits_.push_back({member});
    desk.holders.push_back(place);
    // What counts is how it stood when it answered: it may have caught up since.
    const Visit& visit = visits_[place];
    if (visit.has_answered ? visit.was_settled : member->stand == overlay::SETTLED) {
      circle_ ^= member->mark();
      ++settled_;
    }
    return settled_ < replicas;
  });
}

bool Errand::leaves_out(const Desk& desk, const Id& member) const {
  return settled_ == replicas && std::ranges::none_of(desk.holders, [&](std::size_t visit) {
           return visits_[visit].member->id() == member;
         });
}

void Errand::order(Desk& desk, std::size_t visit, Errands::Verb verb) {
  visits_[visit].is_waiting = true;
  if (verb == Errands::LOOK_WHOLE) visits_[visit].was_asked_for_whole = true;
  ++waiting_;
  desk.orders.push_back({visit, verb});
}

bool Errand::any_holder(const Desk& desk, bool Visit::* flag) const {
  return std::ranges::any_of(desk.holders,
                             [&](std::size_t visit) { return std::invoke(flag, visits_[visit]); });
}

void Errand::plan(Desk& desk) {
  desk.orders.clear();
  desk.pauses = false;
  find_holders(desk);
  const bool reads = kind_ == Kind::get || kind_ == Kind::list;
  if (desk.holders.empty()) {
    outcome = has_passed_absent_ ? Outcome::unreachable : reads ? Outcome::missing : Outcome::full;
  } else if (reads) {
    plan_reading(desk);
  } else {
    plan_storing(desk);
  }
}

void Errand::plan_reading(Desk& desk) {
  for (const std::size_t holder : desk.holders) {
    if (visits_[holder].has_looked || visits_[holder].is_waiting) continue;
    // A long value comes from one holder, and only its version from the others.
    const bool is_first = rounds_ == 0 && waiting_ == 0 && record_.empty();
    order(desk, holder,
          is_first || kind_ == Kind::list ? Errands::LOOK_WHOLE
          : rounds_ == 1                  ? Errands::LOOK_AGAIN
                                          : Errands::LOOK);
  }
  if (any_holder(desk, &Visit::is_waiting)) return;

  const bool is_found = !record_.empty() || !entries_.empty();
  const bool is_sure = any_holder(desk, &Visit::is_sure);
  if (!is_sure && looks_again(desk, is_found)) return;
  if (!is_found) {
    outcome = is_sure ? Outcome::missing : Outcome::unreachable;
  } else if (kind_ == Kind::get && Record(record_).expires() <= desk.clock) {
    outcome = Outcome::missing;
  } else if (kind_ == Kind::list || !Record(record_).is_bare()) {
    outcome = Outcome::done;
  } else {
    const auto source = std::ranges::find_if(visits_, [&](const Visit& visit) {
      return visit.held == highest_ && !visit.was_asked_for_whole && !visit.member->is_gone();
    });
    if (source != visits_.end() && source->is_waiting) return;
    if (source != visits_.end()) return order(desk, source - visits_.begin(), Errands::LOOK_WHOLE);
    if (waiting_ > 0) return;
    // Those that had it are gone, or have handed it on meanwhile.
    record_.clear();
    highest_ = {};
    if (!looks_again(desk, false)) outcome = Outcome::unreachable;
  }
}

/// Holders may have changed between their answers, or be about to settle.
bool Errand::looks_again(Desk& desk, bool is_found) {
  const bool any_moves = desk.holders.size() > settled_;
  if (rounds_ >= (any_moves && !is_found ? most_rounds : 1)) return false;
  desk.pauses = ++rounds_ > 1;
  for (Visit& visit : visits_) visit = {.member = visit.member, .is_waiting = visit.is_waiting};
  if (!desk.pauses) plan(desk);
  return true;
}

void Errand::plan_storing(Desk& desk) {
  const Record record(record_);
  const auto is_open = [&](std::size_t holder) {
    return !visits_[holder].has_stored && !visits_[holder].lacks_room &&
           !visits_[holder].is_waiting;
  };
  const bool needs_room = kind_ == Kind::put && record.expires() != 0;
  is_wary_ = is_wary_ || std::ranges::any_of(desk.holders, [&](std::size_t holder) {
               if (!is_open(holder)) return false;
               const Room room =
                   desk.room(*visits_[holder].member, record.account(), record.cost());
               return needs_room ? room != Room::enough : room == Room::unknown;
             });
  for (const std::size_t holder : desk.holders) {
    if (is_wary_ && is_open(holder) && !visits_[holder].has_looked) {
      order(desk, holder, Errands::LOOK);
    }
  }
  if (any_holder(desk, &Visit::is_waiting)) return;

  if (kind_ == Kind::put && highest_ > record.version()) {
    outcome = Outcome::superseded;
  } else if (std::ranges::none_of(desk.holders, is_open)) {
    // One that moves need not have it: it does not settle before it has caught up.
    const bool is_refused = std::ranges::any_of(desk.holders, [&](std::size_t holder) {
      return visits_[holder].lacks_room && visits_[holder].was_settled;
    });
    outcome = is_refused || !any_holder(desk, &Visit::has_stored) ? Outcome::full : Outcome::done;
  } else if (record.is_bare() && record.expires() > desk.clock) {
    outcome = Outcome::wanted;
  } else if (!needs_room || !is_wary_ || has_room(desk)) {
    const Errands::Verb verb = kind_ == Kind::repair ? Errands::REPAIR
                               : is_wary_            ? Errands::INSIST
                                                     : Errands::STORE;
    for (const std::size_t holder : desk.holders) {
      if (is_open(holder)) order(desk, holder, verb);
    }
  }
}

/// So that a put is refused before any holder has lost the old value. If not, it sets the outcome
/// or looks again.
bool Errand::has_room(Desk& desk) {
  const Record record(record_);
  for (const std::size_t holder : desk.holders) {
    const Visit& visit = visits_[holder];
    if (visit.has_stored || visit.lacks_room || !visit.was_settled) continue;
    if (record.cost() <= visit.held_cost) continue;
    const Room room = desk.room(*visit.member, record.account(), record.cost() - visit.held_cost);
    if (room == Room::enough) continue;
    if (room == Room::lacking) {
      outcome = Outcome::full;
    } else {
      order(desk, holder, Errands::LOOK);
    }
    return false;
  }
  return true;
}

void Errand::take_record(Desk& desk, const Order& order, std::string_view bytes,
                         std::size_t& budget) {
  const std::optional<Record> shown = Record::parse(bytes);
  if (!shown || shown->place().key != place_.key) return;
  if (kind_ == Kind::list) {
    if (shown->place().slot != 0 && !shown->is_bare() && desk.secret.has_sealed(*shown)) {
      take_entry(*shown);
    }
    return;
  }
  if (shown->place().slot != place_.slot) return;
  const bool is_get = kind_ == Kind::get;
  const bool is_news = shown->version() > highest_ || (is_get && record_.empty());
  const bool completes = is_get && !is_news && shown->version() == highest_ &&
                         Record(record_).is_bare() && !shown->is_bare();
  if ((is_news || completes) && !desk.secret.has_sealed(*shown)) return;
  Visit& visit = visits_[order.visit];
  visit.held = shown->version();
  if (!is_get && visit.held >= Record(record_).version()) visit.has_stored = true;
  if (!is_news && !completes) return;
  highest_ = visit.held;
  if (!is_get) return;
  if (shown->is_long() && !shown->is_bare()) {
    if (budget < bytes.size()) outcome = Outcome::again;
    budget -= std::min(budget, bytes.size());
  }
  if (!outcome) record_ = bytes;
}

void Errand::take_entry(const Record& record) {
  const auto slot_of = [](const std::string& entry) { return Record(entry).place().slot; };
  const auto same = std::ranges::find(entries_, record.place().slot, slot_of);
  if (same == entries_.end()) {
    entries_.emplace_back(record.bytes());
  } else if (record.version() > Record(*same).version()) {
    *same = record.bytes();
  }
}

void Errand::take_verdict(const Order& order, Findings::Verdict verdict, overlay::Stand stand) {
  if (verdict == Findings::LATER) return take_silence(order);
  Visit& visit = visits_[order.visit];
  visit.is_waiting = false;
  --waiting_;
  visit.has_answered = true;
  visit.was_settled = stand == overlay::SETTLED;
  if (!stores(order.verb)) {
    visit.has_looked = true;
    visit.is_sure = verdict == Findings::SURE;
  } else if (verdict == Findings::SURE) {
    visit.has_stored = true;
  } else if (verdict == Findings::ELSEWHERE && order.verb == Errands::STORE) {
    visit.has_looked = true;
    is_wary_ = true;
  } else {
    visit.lacks_room = true;
  }
}

void Errand::take_silence(const Order& order) {
  Visit& visit = visits_[order.visit];
  visit.is_waiting = false;
  --waiting_;
  if (order.verb == Errands::LOOK_WHOLE) visit.was_asked_for_whole = false;
}

}  // namespace p2hp::dht

#include "datapool/dht/couriers.hpp"

#include <algorithm>

#include "datapool/dht/verbs.hpp"

namespace p2hp::dht {
namespace {

using overlay::Errands;

/// To one holder. Further orders wait, and so travel together.
constexpr int most_open_calls = 3;

/// Other gateways use a holder's room too.
constexpr Duration room_validity = 5s;

void check(const overlay::Answer& answer, std::size_t parcels, std::size_t accounts) {
  const overlay::Findings& findings = answer.findings();
  const bool is_right = std::size_t(findings.verdicts_size()) == parcels &&
                        std::size_t(findings.rooms_size()) == accounts &&
                        findings.records_size() == findings.entries_size() &&
                        findings.records_size() == findings.costs_size() &&
                        std::ranges::is_sorted(findings.entries()) &&
                        findings.verdicts(0) != overlay::Findings::LATER;
  if (!is_right) throw Error(ErrorCode::protocol, "a holder's answer does not fit its errands");
}

}  // namespace

void Couriers::add(const Ticket& ticket, const Errand::Order& order) {
  const Errand& errand = ticket.errand();
  const SharedContact& holder = errand.visit(order.visit).member;
  Courier& courier = couriers_[holder->id()];
  if (courier.holder != holder) courier.holder = holder;
  if (courier.waiting.empty()) loaded_.push_back(holder->id());
  Parcel& parcel = courier.waiting.emplace_back(Parcel{ticket, order});
  if (errand.kind() != Errand::Kind::put) return;
  const Record record(errand.record());
  parcel.account = record.account();
  parcel.cost = stores(order.verb) ? record.cost() : 0;
  courier.shares[parcel.account].promised += parcel.cost;
}

Errand::Room Couriers::room(const Contact& holder, Account account, std::size_t cost) const {
  const auto courier = couriers_.find(holder.id());
  if (courier == couriers_.end()) return Errand::Room::unknown;
  const auto found = courier->second.shares.find(account);
  if (found == courier->second.shares.end() || here_.now >= found->second.known_until) {
    return Errand::Room::unknown;
  }
  const Share& share = found->second;
  if (share.promised + cost <= share.room) return Errand::Room::enough;
  return share.promised > 0 ? Errand::Room::lacking_for_now : Errand::Room::lacking;
}

void Couriers::dispatch() {
  for (const Id& id : std::exchange(loaded_, {})) {
    Courier& courier = couriers_.at(id);
    while (!courier.waiting.empty() && courier.open_calls < most_open_calls && lines_.may_ask(id)) {
      send(courier);
    }
    if (!courier.waiting.empty()) loaded_.push_back(id);
  }
  if (here_.now < next_tidy_) return;
  next_tidy_ = here_.now + room_validity;
  std::erase_if(couriers_, [&](const auto& entry) {
    const Courier& courier = entry.second;
    return courier.waiting.empty() && courier.open_calls == 0 &&
           std::ranges::all_of(courier.shares, [&](const auto& share) {
             return here_.now >= share.second.known_until;
           });
  });
}

void Couriers::send(Courier& courier) {
  overlay::Ask request;
  Errands& errands = *request.mutable_errands();
  std::vector<Parcel> parcels;
  std::vector<Account> accounts;
  for (std::size_t bytes = 0;
       !courier.waiting.empty() && parcels.size() < most_entries && bytes < message_bytes;
       courier.waiting.pop_front()) {
    const Parcel& parcel = parcels.emplace_back(std::move(courier.waiting.front()));
    const Errand& errand = parcel.ticket.errand();
    errands.add_verbs(parcel.order.verb);
    errands.add_circles(stores(parcel.order.verb) ? errand.circle() : 0);
    std::string& entry = *errands.add_entries();
    if (stores(parcel.order.verb)) {
      entry = errand.record();
    } else {
      entry.reserve(Place::size);
      errand.place().append_to(entry);
    }
    bytes += entry.size();
    if (errand.kind() == Errand::Kind::put && std::ranges::count(accounts, parcel.account) == 0) {
      accounts.push_back(parcel.account);
      errands.add_accounts(number(parcel.account));
    }
  }
  ++courier.open_calls;
  auto on_answer = [this, &courier, accounts = std::move(accounts),
                    parcels = std::move(parcels)](const overlay::Answer* answer) mutable {
    if (answer != nullptr && answer->presence().stand() == overlay::OUTSIDE) answer = nullptr;
    if (answer != nullptr) check(*answer, parcels.size(), accounts.size());
    const bool has_learned = answer != nullptr && learn(*answer);
    --courier.open_calls;
    for (int place = 0; answer != nullptr && place < std::ssize(accounts); ++place) {
      Share& share = courier.shares[accounts[place]];
      share.room = answer->findings().rooms(place);
      share.known_until = here_.now + room_validity;
    }
    if (courier.holder->is_gone()) {
      std::ranges::move(courier.waiting, std::back_inserter(parcels));
      courier.waiting.clear();
      std::erase(loaded_, courier.holder->id());
    }
    for (const Parcel& parcel : parcels) {
      if (parcel.cost > 0) courier.shares[parcel.account].promised -= parcel.cost;
    }
    unpack(parcels, answer, has_learned);
  };
  lines_.ask(courier.holder->card, std::move(request), std::move(on_answer));
}

bool Couriers::learn(const overlay::Answer& answer) {
  bool has_learned = false;
  for (const std::string& bytes : answer.cards()) {
    Contact* const known = table_.find(id_on_card(bytes));
    if (known != nullptr && issue_of_card(bytes) <= known->card->issued) {
      if (known->is_gone()) table_.doubt(here_.now, *known);  // another sees it
      continue;
    }
    const SharedCard card = here_.read(bytes);
    if (!card) throw Error(ErrorCode::protocol, "it passed on a card that is not this table's");
    table_.heard_of(card);
    has_learned = true;
  }
  return has_learned;
}

void Couriers::unpack(const std::vector<Parcel>& parcels, const overlay::Answer* answer,
                      bool has_learned) {
  const overlay::Findings& findings =
      answer != nullptr ? answer->findings() : overlay::Findings::default_instance();
  int shown = 0;
  for (std::size_t place = 0; place < parcels.size(); ++place) {
    const auto& [ticket, order, account, cost] = parcels[place];
    Errand& errand = ticket.errand();
    const bool was_open = !errand.outcome;
    for (; shown < findings.entries_size() && findings.entries(shown) == place; ++shown) {
      if (errand.outcome) continue;
      errand.take_record(desk_, order, findings.records(shown), ticket.batch->budget);
      errand.take_cost(order, findings.costs(shown));
    }
    if (!was_open) continue;
    if (std::ssize(findings.verdicts()) > std::ptrdiff_t(place)) {
      errand.take_verdict(order, findings.verdicts(int(place)), answer->presence().stand());
    } else {
      errand.take_silence(order);
    }
    if (errand.outcome || errand.is_worth_planning() || has_learned || answer == nullptr) {
      go_on_(ticket);
    }
  }
}

}  // namespace p2hp::dht

#include "datapool/dht/holding.hpp"

#include <algorithm>

#include "datapool/dht/limits.hpp"
#include "datapool/dht/verbs.hpp"

namespace p2hp::dht {
namespace {

using overlay::Errands;
using overlay::Findings;

Error malformed() {
  return {ErrorCode::protocol, "a malformed errand came"};
}

class Service {
 public:
  Service(const Surroundings& here, RoutingTable& table, Shelf& shelf, Served& served)
      : here_(here),
        clock_(here.reading()),
        table_(table),
        shelf_(shelf),
        served_(served),
        findings_(*served.answer.mutable_findings()) {}

  Findings::Verdict serve(Errands::Verb verb, std::string_view entry, std::uint32_t circle) {
    // It might not be able to name the nearer members of a further key.
    if (named_.size() > most_cards - 2 * bucket_size) return Findings::LATER;
    if (stores(verb)) {
      const std::optional<Record> record = Record::parse(entry);
      if (!record) throw malformed();
      return store(verb, *record, circle);
    }
    if (entry.size() != Place::size) throw malformed();
    return bytes_ >= message_bytes ? Findings::LATER : look(verb, Place::read(entry));
  }

 private:
  Findings::Verdict look(Errands::Verb verb, const Place& place) {
    const Outlook outlook = table_.outlook(place.key, name_);
    if (verb == Errands::LOOK_AGAIN) {
      table_.outlook(place.key, [&](Contact& contact) { table_.doubt(here_.now, contact); });
    }
    const Place first{place.key, place.slot == Place::all_slots ? 1 : place.slot};
    for (auto entry = shelf_.entries().lower_bound(first);
         entry != shelf_.entries().end() && entry->first <= place; ++entry) {
      show(Record(entry->second.record), verb == Errands::LOOK_WHOLE);
      if (entry->first == place) break;
    }
    const bool is_sure = table_.self().stand == overlay::SETTLED &&
                         outlook.nearer + outlook.nearer_absent < replicas;
    return is_sure ? Findings::SURE : Findings::UNSURE;
  }

  Findings::Verdict store(Errands::Verb verb, const Record& record, std::uint32_t circle) {
    const Outlook outlook = table_.outlook(record.place().key, name_);
    const bool is_holder = outlook.nearer < replicas;
    if (!is_holder && verb == Errands::STORE) return Findings::ELSEWHERE;
    const Shelf::Storing storing = shelf_.store(record, circle, verb == Errands::REPAIR, clock_);
    if (storing == Shelf::Storing::no_room) {
      served_.lacked_room = true;
      return Findings::NO_ROOM;
    }
    if (storing == Shelf::Storing::has_newer)
      show(Record(shelf_.find(record.place())->record), false);
    if (!is_holder || circle != outlook.circle) served_.has_strays = true;
    return Findings::SURE;
  }

  void show(const Record& held, bool is_whole) {
    const std::string_view record = is_whole ? held.bytes() : held.bare();
    findings_.add_costs(held.cost());
    findings_.add_records(record.data(), record.size());
    findings_.add_entries(findings_.verdicts_size());
    bytes_ += record.size();
  }

  void name(const Contact& contact) {
    if (std::ssize(named_) == most_cards || std::ranges::count(named_, &contact) > 0) return;
    named_.push_back(&contact);
    served_.answer.add_cards(contact.card->bytes);
  }

  const Surroundings& here_;
  std::int64_t clock_;
  RoutingTable& table_;
  Shelf& shelf_;
  Served& served_;
  Findings& findings_;
  std::size_t bytes_ = 0;
  std::vector<const Contact*> named_;
  std::function<void(Contact&)> name_ = [this](Contact& contact) { name(contact); };
};

}  // namespace

Served serve_errands(const Surroundings& here, RoutingTable& table, Shelf& shelf,
                     const Errands& errands) {
  const int count = errands.verbs_size();
  if (errands.entries_size() != count || errands.circles_size() != count ||
      std::max(count, errands.accounts_size()) > int{most_entries}) {
    throw malformed();
  }
  Served served;
  if (table.self().stand == overlay::OUTSIDE) return served;
  Service service(here, table, shelf, served);
  Findings& findings = *served.answer.mutable_findings();
  for (int place = 0; place < count; ++place) {
    findings.add_verdicts(
        service.serve(errands.verbs(place), errands.entries(place), errands.circles(place)));
  }
  for (const std::uint64_t account : errands.accounts()) {
    findings.add_rooms(shelf.room(Account{account}));
  }
  return served;
}

}  // namespace p2hp::dht

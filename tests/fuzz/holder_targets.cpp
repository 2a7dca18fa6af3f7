// What members of the table read from each other.

#include "datapool/dht/holding.hpp"
#include "datapool/dht/secret.hpp"
#include "tests/fuzz/catalogue.hpp"
#include "tests/fuzz/promises.hpp"

namespace p2hp::fuzz {
namespace {

const std::string card_seed(32, 's');

std::string true_card() {
  return dht::sign_card({{{1, 2}}, 7, {wire::WORKER, "pc1"}, {"pc1:7427"}}, card_seed);
}

std::string true_record(std::size_t size) {
  std::string record = dht::Record::compose({{}, {1, 1}, 1000}, std::string(size, 'v'));
  dht::Secret("secret").seal(record);
  return record;
}

void fuzz_card(std::string_view input) {
  static const std::string key = dht::public_key_for_cards(card_seed);
  static const std::string card = true_card();
  dht::id_on_card(input);
  dht::issue_of_card(input);
  expect((dht::read_card(input, key) != nullptr) == (input == card), "only the true card is read");
}

void fuzz_record(std::string_view input) {
  static const std::string short_one = true_record(20);
  static const std::string long_one = true_record(100);
  static dht::Secret secret("secret");
  const std::optional<dht::Record> record = dht::Record::parse(input);
  const bool is_true =
      input == short_one || input == long_one || input == dht::Record(long_one).bare();
  expect((record && secret.has_sealed(*record)) == is_true, "only the true records are sealed");
}

void fuzz_errands(std::string_view input) {
  overlay::Errands errands;
  if (!errands.ParseFromString(std::string(input))) return;
  const dht::XorPlacement placement;
  dht::RoutingTable table(std::make_shared<dht::Card>(), placement, false);
  table.set_stand(overlay::SETTLED);
  dht::Shelf shelf;
  shelf.set_capacity(1000);
  const auto served = attempt([&] { return dht::serve_errands({}, table, shelf, errands); });
  expect(!served || served->answer.findings().verdicts_size() == errands.verbs_size(),
         "each errand has a verdict");
  expect(shelf.used() <= shelf.capacity(), "a shelf keeps to its capacity");
  shelf.sweep(INT64_MAX);
  expect(shelf.used() == 0, "all that is stored is freed");
}

std::string errand(overlay::Errands::Verb verb, const std::string& entry) {
  overlay::Errands errands;
  errands.add_verbs(verb);
  errands.add_entries(entry);
  errands.add_circles(0);
  return errands.SerializeAsString();
}

}  // namespace

std::vector<Target> of_holders() {
  const std::string long_one = true_record(100);
  const std::size_t bare_size = dht::Record(long_one).bare().size();
  return {{"table_card", fuzz_card, 500, {{true_card().substr(0, 64), true_card().substr(64)}}},
          {"table_record",
           fuzz_record,
           5000,
           {{true_record(20)}, {long_one.substr(0, bare_size), long_one.substr(bare_size)}}},
          {"table_errands",
           fuzz_errands,
           5000,
           {{errand(overlay::Errands::STORE, true_record(20)),
             errand(overlay::Errands::REPAIR, long_one),
             errand(overlay::Errands::LOOK_WHOLE, std::string(dht::Place::size, '\0'))}}}};
}

}  // namespace p2hp::fuzz

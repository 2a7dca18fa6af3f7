// Members that change what they send.

#include <catch2/catch.hpp>

#include "table.hpp"

namespace p2hp::simulation {
namespace {

/// Has a member change what it says to others.
template <typename Body>
void falsify(Station& liar, std::function<void(Body&)> change) {
  liar.tamper = [change](wire::Message& message) {
    if (!holds<Body>(message)) return;
    auto body = disclose<Body>(message);
    change(body);
    message = wrap(body, message.call());
  };
}

TEST_CASE("a holder cannot change a value, or make a put fail with a version of its own") {
  Table table(6);
  const std::string value = GENERATE(std::string("short"), std::string(1000, 'l'));
  const std::size_t offset = GENERATE(dht::Record::seal_size + dht::Place::size, 0);
  table.fill(100, value);
  for (Station* liar : {table.members()[1], table.members()[2]}) {
    falsify<overlay::Answer>(*liar, [&](overlay::Answer& answer) {
      for (std::string& record : *answer.mutable_findings()->mutable_records()) {
        record[offset == 0 ? record.size() - 1 : offset] ^= 0x40;
      }
    });
  }
  CHECK(table.count_with(100, value) == 100);
  table.fill(100, std::string(5000, 'n'), 2);
}

TEST_CASE("a holder cannot spread a changed record by republishing it") {
  Table table(4);
  table.fill(50, "true");
  Station& liar = *table.members()[1];
  falsify<overlay::Ask>(liar, [&](overlay::Ask& ask) {
    if (!ask.has_republish()) return;
    for (std::string& record : *ask.mutable_republish()->mutable_records()) {
      record[dht::Record::seal_size + dht::Place::size] = 1;  // a higher stamp
    }
  });
  table.allow(liar, 0);
  table.board.run_for(1min);
  for (const Station* member : table.members()) {
    for (const auto& [place, entry] : member_at(member).shelf().entries()) {
      if (dht::Record(entry.record).version().stamp != 1) FAIL("a changed record was stored");
    }
  }
  CHECK(table.count_with(50, "true") == 50);
}

TEST_CASE("no bucket gets an id that its member has made up, or taken from another") {
  Table table(10);
  const dht::SharedCard victim = member_at(table.members()[3]).table().self().card;
  const bool borrows = GENERATE(true, false);
  Station& liar = table.add(wire::WORKER);
  table.settle();
  std::string made_up = member_at(&liar).table().self().card->bytes;
  made_up[64 + dht::Id::size - 1] ^= 1;
  const dht::Id fake = dht::id_on_card(made_up);
  if (GENERATE(true, false)) {
    falsify<overlay::Ask>(liar, [&](overlay::Ask& ask) {
      ask.set_card(borrows ? victim->bytes : made_up);
      ask.mutable_presence()->set_stand(borrows ? overlay::OUTSIDE : overlay::SETTLED);
    });
  } else {
    falsify<overlay::Answer>(liar, [&](overlay::Answer& answer) { answer.add_cards(made_up); });
  }
  table.fill(100, "v");
  for (int count = 0; count < 3; ++count) table.add(wire::WORKER);
  table.board.run_for(6min);
  for (const Station* member : table.members()) {
    const dht::RoutingTable& buckets = member_at(member).table();
    CHECK(buckets.find(fake) == nullptr);
    CHECK((member == &liar || member_at(member).is_settled()));
    const dht::Contact* const contact = buckets.find(victim->id);
    if (contact != nullptr && member != &liar) CHECK(contact->stand == overlay::SETTLED);
  }
  CHECK(table.count_with(100, "v") == 100);
}

}  // namespace
}  // namespace p2hp::simulation

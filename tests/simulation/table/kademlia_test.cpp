// Where honest members keep values, and what they answer.

#include <catch2/catch.hpp>

#include "table.hpp"

namespace p2hp::simulation {
namespace {

using Catch::Contains;

constexpr std::uint64_t mebibyte = limits::mebibyte;

TEST_CASE("a table of one member stores, replaces, removes and tells a missing key") {
  Table table(1);
  CHECK(table.run(get_of("a")).outcome() == Result::MISSING);
  CHECK(table.run(put_of("a", "one", 5)).outcome() == Result::DONE);
  CHECK(table.run(put_of("a", "one", 5)).outcome() == Result::DONE);
  const Result late = table.run(put_of("a", "older", 4));
  CHECK(late.outcome() == Result::SUPERSEDED);
  CHECK(late.stamp() == 5);
  CHECK(table.run(get_of("a")).value() == "one");
  CHECK(table.run(put_of("a", "", 6)).outcome() == Result::DONE);
  CHECK(table.run(get_of("a")).outcome() == Result::MISSING);
  CHECK(table.run(put_of("a", "one", 5)).outcome() == Result::SUPERSEDED);
}

TEST_CASE("each value lies on just the three nearest members, through joins, leaves and deaths") {
  Table table(1);
  table.fill(300, std::string(100, 'v'));
  table.grow_to(60);
  CHECK(table.count_with(300, std::string(100, 'v')) == 300);
  table.board.run_for(10s);
  CHECK(table.count_misplaced(300) == 0);

  const Stations members = table.members();
  for (int place = 1; place <= 30; ++place) table.allow(*members[place], 0);
  table.board.run_for(10s);
  CHECK(table.count_misplaced(300) == 0);
  members[40]->power_off();
  members[41]->kill();
  table.board.run_for(20s);
  CHECK(table.count_misplaced(300) == 0);
  CHECK(table.count_with(300, std::string(100, 'v')) == 300);
}

TEST_CASE("those who join just as others die still get to know every part of the table") {
  Table table(150);
  for (int round = 0; round < 5; ++round) {
    Stations members = table.members();
    std::shuffle(members.begin() + 1, members.end(), table.board.random);
    for (Station* member : std::span(members).last(15)) member->power_off();
    table.grow_to(150);
  }
  table.board.run_for(20s);
  int empty_buckets = 0;
  for (const Station* one : table.members()) {
    const dht::RoutingTable& buckets = member_at(one).table();
    std::set<int> unknown;
    for (const Station* other : table.members()) {
      unknown.insert(shared_bits(buckets.self().id(), member_at(other).table().self().id()));
    }
    for (const dht::SharedContact& contact : buckets.contacts()) {
      if (contact->is_live()) unknown.erase(shared_bits(buckets.self().id(), contact->id()));
    }
    empty_buckets += int(unknown.size());
  }
  CHECK(empty_buckets == 0);
}

TEST_CASE("a warm table takes a few messages for thousands of keys, and an idle one none") {
  Table table(4);
  table.fill(1000, "first");
  const std::uint64_t before = table.board.messages();
  table.fill(4000, "second", 2);
  CHECK(table.count_with(4000, "second") == 4000);
  CHECK(table.board.messages() - before < 100);

  table.board.run_for(2min);
  const std::uint64_t idle = table.board.messages();
  table.board.run_for(20min);
  CHECK(table.board.messages() == idle);
}

TEST_CASE("long values come from one holder, and past an answer's size must be asked again") {
  Table table(5);
  const std::string value(dht::longest_value, 'x');
  for (int number = 0; number < 20; ++number) table.run(put_of(key(number), value));
  const auto sent_by_workers = [&] {
    std::uint64_t bytes = 0;
    for (const Station* member : table.members()) bytes += member->bytes_sent;
    return bytes - table.members()[0]->bytes_sent;
  };
  const std::uint64_t before = sent_by_workers();
  CHECK(table.count_with(10, value) == 10);
  CHECK(sent_by_workers() - before < 11 * value.size());
  const Results results = table.run(table.user(), many(20, get_of));
  CHECK(count_of(results, Result::DONE) == 11);
  CHECK(count_of(results, Result::AGAIN) == 9);
  CHECK_THROWS_WITH(table.run(put_of("a", value + "x")), Contains("at most 263168 bytes"));
}

TEST_CASE("values expire, and their memory comes back") {
  Table table(4);
  table.run(put_of("brief", std::string(100'000, 'x')), 10s);
  table.run(put_of("lasting", "v"), 3h);
  const Station* const holder = table.holders_of("brief")[0];
  table.board.run_for(15s);
  CHECK(table.run(get_of("brief")).outcome() == Result::MISSING);
  CHECK(member_at(holder).shelf().used() < 1000);
  table.board.run_for(2h);
  CHECK(table.holders_of("brief").empty());
  CHECK(table.run(get_of("lasting")).value() == "v");
  table.board.run_for(1h);
  CHECK(table.holders_of("lasting").empty());
}

TEST_CASE("republishing restores a copy that has vanished unnoticed") {
  Table table(6);
  table.fill(1, "v");
  const Station* const holder = table.holders_of(key(0))[0];
  const_cast<dht::Shelf&>(member_at(holder).shelf()).clear();
  table.board.run_for(dht::refresh_interval + 1min);
  CHECK(table.holders_of(key(0)).size() == 3);
}

TEST_CASE("a key whose holders are cut off is unreachable, and comes back with them") {
  Table table(12);
  const std::string name = table.key_among_workers();
  table.run(put_of(name, "v"));
  table.board.cut_off(table.holders_of(name));
  CHECK(table.run(get_of(name)).outcome() == Result::UNREACHABLE);
  table.board.run_for(2min);
  CHECK(table.run(get_of(name)).outcome() == Result::UNREACHABLE);
  CHECK(count_of(table.run(table.user(), many(200, get_of)), Result::MISSING) > 100);

  SECTION("soon") {
    table.board.heal();
    table.board.run_for(40s);
    CHECK(table.run(get_of(name)).value() == "v");
  }
  SECTION("after a put has gone to others") {
    CHECK(table.run(put_of(name, "newer", 2)).outcome() == Result::DONE);
    table.board.heal();
    for (int tries = 0; tries < 4000; ++tries) {
      if (table.run(get_of(name)).value() != "newer") FAIL("the older value is back");
      table.board.run_for(10ms);
    }
    CHECK(std::ranges::is_permutation(table.holders_of(name), table.nearest_three(name)));
  }
  SECTION("too late: it is missing, and stays so") {
    table.board.run_for(dht::longest_absence);
    CHECK(table.run(get_of(name)).outcome() == Result::MISSING);
    table.board.heal();
    table.board.run_for(1min);
    CHECK(table.run(get_of(name)).outcome() == Result::MISSING);
    CHECK(std::ranges::all_of(table.members(),
                              [](const Station* one) { return member_at(one).is_settled(); }));
  }
}

TEST_CASE("both sides of a partition that have a gateway go on, and the higher version wins") {
  Table table(5);
  Station& far_gateway = table.add(wire::DISPATCHER, Table::usual_capacity, "far");
  table.grow_to(10);
  Station& far_user = table.add_client({wire::USER, "ada"}, "far");
  table.fill(100, "old");
  table.run(far_user, {get_of("a")});
  Stations far_side = table.members();
  far_side.erase(far_side.begin(), far_side.begin() + 5);
  REQUIRE(far_side[0] == &far_gateway);
  far_side.push_back(&far_user);
  table.board.cut_off(far_side);

  table.fill(100, "near", 2);
  const auto put_far = [](const std::string& name) { return put_of(name, "far", 3); };
  CHECK(count_of(table.run(far_user, many(50, put_far)), Result::DONE) == 50);
  CHECK(table.count_with(100, "near") == 100);
  table.board.heal();
  table.board.run_for(1min);
  CHECK(table.count_with(50, "far") == 50);
  CHECK(table.count_with(100, "near") == 50);
  CHECK(table.count_misplaced(100) == 0);
}

TEST_CASE("a gateway that holds nothing finds a holder again that was cut off") {
  Table table;
  table.add(wire::DISPATCHER, 0);
  table.grow_to(2);
  table.fill(1, "v");
  table.board.cut_off({table.members()[1]});
  CHECK(table.run(get_of(key(0))).outcome() == Result::UNREACHABLE);
  CHECK(table.run(put_of(key(0), "w", 2)).outcome() == Result::UNREACHABLE);
  table.board.heal();
  table.board.run_for(5s);
  CHECK(table.run(get_of(key(0))).value() == "v");
}

TEST_CASE("a gateway that restarts does not take itself for the whole table") {
  Table table(5);
  table.fill(200, "v");
  Station& gateway = *table.members()[0];
  gateway.kill();
  table.restart(gateway);
  CHECK(table.count_with(200, "v") == 200);
}

TEST_CASE("a worker that cannot be dialled is told so, and is no member until it can") {
  Table table(2);
  Station& hidden = table.add(wire::WORKER);
  hidden.can_be_dialled = false;
  table.board.run_for(1min);
  table.fill(10, "v");
  REQUIRE(hidden.notes.size() == 1);
  CHECK_THAT(hidden.notes[0], Contains("cannot reach this PC"));
  CHECK(table.holders_of(key(0)).size() == 2);
  hidden.can_be_dialled = true;
  table.board.run_for(5min);
  CHECK(table.holders_of(key(0)).size() == 3);
}

TEST_CASE("a full table refuses puts, keeps the old values, and has room for another user") {
  Table table;
  table.add(wire::DISPATCHER, mebibyte);
  for (int count = 0; count < 3; ++count) table.add(wire::WORKER, mebibyte);
  table.settle();
  const std::string value(1000, 'v');
  const auto put = [&](const std::string& name) { return put_of(name, value); };
  const Results results = table.run(table.user(), many(1500, put));
  const std::ptrdiff_t stored = count_of(results, Result::DONE);
  CHECK(stored * (1000 + 109 + dht::Record::overhead) > mebibyte / 2 - 2000);  // one is full
  CHECK(count_of(results, Result::FULL) == 1500 - stored);
  CHECK(table.count_with(1500, value) == stored);
  for (const Station* member : table.members())
    CHECK(member_at(member).shelf().used() <= mebibyte / 2);

  const std::string kept =
      key(std::ranges::find(results, Result::DONE, &Result::outcome) - results.begin());
  CHECK(table.run(put_of(kept, std::string(100'000, 'w'), 2)).outcome() == Result::FULL);
  CHECK(table.run(get_of(kept)).value() == value);
  CHECK(table.run(put_of(kept, std::string(1000, 'w'), 2)).outcome() == Result::DONE);
  Station& bob = table.add_client({wire::USER, "bob"});
  CHECK(count_of(table.run(bob, many(150, put)), Result::DONE) == 150);

  table.fill(1500, "", 3);
  CHECK(table.run(put_of("new", std::string(100'000, 'w'))).outcome() == Result::DONE);
}

TEST_CASE("a member with too little room spoils nothing, and one whose room shrinks keeps to it") {
  Table table(3);
  const std::string value(1000, 'v');
  table.fill(500, value);
  Station& small = table.add(wire::WORKER, 20'000);
  table.allow(*table.members()[1], 100'000);
  table.board.run_for(1min);
  CHECK(member_at(&small).shelf().used() <= 20'000);
  CHECK(member_at(table.members()[1]).shelf().used() <= 100'000);
  CHECK(table.count_with(500, value) == 500);
  table.fill(600, "new", 2);
  CHECK(table.count_with(600, "new") == 600);
}

TEST_CASE("a holder keeps to its owner's bandwidth") {
  Table table(1);
  Instant paid_until{};
  Station* slow = nullptr;
  table.meter = [&](std::size_t bytes) {
    paid_until = std::max(paid_until, slow->clock()) + Duration(1s) * bytes / mebibyte;
    return paid_until;
  };
  slow = &table.add(wire::WORKER);
  table.settle();
  const Instant start = table.board.now();
  for (int number = 0; number < 40; ++number) {
    REQUIRE(table.run(put_of(key(number), std::string(mebibyte / 4, 'x'))).outcome() ==
            Result::DONE);
  }
  CHECK(table.board.now() - start > 9s);
  CHECK(table.holders_of(key(39)).size() == 2);
}

TEST_CASE("by modulus, only the fixed members hold, each key on three seats in a row") {
  const std::vector<std::string> seats = {"pc3", "pc1", "pc5", "pc2", "pc4"};
  Table table(7, seats);
  table.fill(200, "v");
  const auto count_in_place = [&] {
    int in_place = 0;
    for (int number = 0; number < 200; ++number) {
      std::set<std::string> expected, found;
      const std::size_t seat = table.position_of(key(number)).words[0] % seats.size();
      for (const int step : {0, 1, 2}) expected.insert(seats[(seat + step) % seats.size()]);
      for (const Station* holder : table.holders_of(key(number)))
        found.insert(holder->member().name);
      in_place += found == expected;
    }
    return in_place;
  };
  CHECK(count_in_place() == 200);
  const Stations members = table.members();
  members[3]->power_off();
  members[1]->power_off();
  CHECK(table.count_with(200, "v") == 200);
  table.restart(*members[3]);
  table.restart(*members[1]);
  table.board.run_for(1min);
  CHECK(count_in_place() == 200);
}

TEST_CASE("each dispatcher has one entry under a key, and the 16 newest stay") {
  Table table(6);
  const auto announce = [&](int number, const std::string& value) {
    wire::TableOperation operation = put_of("file", value);
    operation.set_verb(wire::TableOperation::ANNOUNCE);
    Station& client = table.add_client({wire::DISPATCHER, "d" + std::to_string(number)});
    REQUIRE(table.run(client, {operation})[0].outcome() == Result::DONE);
  };
  const auto list = [&] {
    wire::TableOperation operation = get_of("file");
    operation.set_verb(wire::TableOperation::LIST);
    const Result result = table.run(table.add_client({wire::DISPATCHER, "d"}), {operation})[0];
    return std::vector<std::string>(result.entries().begin(), result.entries().end());
  };
  announce(1, "first");
  announce(2, "second");
  announce(1, "again");
  CHECK(list() == std::vector<std::string>{"again", "second"});
  announce(2, "");
  table.grow_to(30);
  CHECK(list() == std::vector<std::string>{"again"});
  for (int number = 10; number < 40; ++number) announce(number, std::string(100, char(number)));
  CHECK(list().size() == 16);
  CHECK(list().back() == std::string(100, char(24)));
}

}  // namespace
}  // namespace p2hp::simulation

// Seeded writes and reads, while members join, leave and die.

#include <catch2/catch.hpp>

#include "table.hpp"

namespace p2hp::simulation {
namespace {

/// Writes each of its keys with ever higher numbers, through either gateway and with stamps from
/// clocks that are wrong, while others read them.
class Workload {
 public:
  explicit Workload(SimulatedTable& table) : table_(table) {
    for (const char* gateway : {"pc0", "pc1"}) {
      clients_.push_back(&table.add_client({wire::USER, "ada"}, gateway));
    }
  }

  void run_for(Duration time) {
    for (const Instant end = table_.board.now() + time; table_.board.now() < end;) {
      const int number = int(table_.board.random() % keys);
      if (!std::exchange(is_writing_[number], true)) write(number, table_.board.random() % 1000);
      read(int(table_.board.random() % keys));
      table_.board.run_for(std::min<Duration>(time / 20, 300ms));
    }
  }

  static constexpr int keys = 8;
  int reads = 0;
  std::vector<std::string> faults;

 private:
  Station& any_client() { return *clients_[table_.board.random() % 2]; }

  void write(int number, std::uint64_t stamp) {
    std::string value = std::to_string(acknowledged_[number] + 1);
    value.resize(number % 2 == 0 ? 20 : 5000, ' ');
    wire::TableOperation put = put_of(key(number), value, stamp);
    put.set_writer(table_.board.random());
    table_.ask(any_client(), {put}, [=, this](const Results& results) {
      if (results[0].outcome() != Result::DONE) return write(number, results[0].stamp() + 1);
      ++acknowledged_[number];
      is_writing_[number] = false;
    });
  }

  void read(int number) {
    table_.ask(any_client(), {get_of(key(number))},
               [=, this, least = acknowledged_[number]](const Results& results) {
                 ++reads;
                 if (std::atoi(results[0].value().c_str()) >= least) return;
                 faults.push_back(key(number) + " was " + std::to_string(least) + ", and gave " +
                                  Result::Outcome_Name(results[0].outcome()) + " " +
                                  results[0].value().substr(0, 6));
               });
  }

  SimulatedTable& table_;
  Stations clients_;
  std::array<int, keys> acknowledged_{};
  std::array<bool, keys> is_writing_{};
};

void change_members(SimulatedTable& table, Workload& workload) {
  std::mt19937_64& random = table.board.random;
  Stations members = table.members();
  std::ranges::shuffle(members, random);
  const bool can_spare = members.size() >= 5;
  const std::uint64_t kind = random() % 4;
  if (kind == 0 || !can_spare) {
    for (std::uint64_t count = 1 + random() % 12; count > 0; --count) table.add(wire::WORKER);
  } else if (kind == 1) {
    std::erase_if(members, [](const Station* one) { return one->member().role != wire::WORKER; });
    members.resize(1 + random() % members.size());
    for (Station* member : members) table.allow(*member, 0);
    while (
        !std::ranges::all_of(members, [&](Station* one) { return table.node(*one).has_left(); })) {
      workload.run_for(10 * table.board.longest_delay);
    }
    for (Station* member : members) member->kill();
  } else {
    members.resize(1 + random() % 2);
    for (Station* member : members) random() % 2 == 0 ? member->kill() : member->power_off();
    workload.run_for(kind == 2 ? table.board.longest_delay : 12s);
    for (Station* member : members) {
      if (kind == 2 || member->member().role == wire::DISPATCHER) table.restart(*member);
    }
  }
  workload.run_for(50 * table.board.longest_delay);
  workload.run_for(200 * table.board.longest_delay);
  workload.run_for(20s);
}

TEST_CASE("a get gives the last acknowledged value or a newer one while members come and go") {
  const char* const wanted = std::getenv("P2HP_TEST_SEEDS");
  for (int seed = 1; seed <= (wanted != nullptr ? std::atoi(wanted) : 25); ++seed) {
    SimulatedTable table(seed);
    table.board.longest_delay = seed % 2 == 0 ? 1ms : 30ms;
    table.add(wire::DISPATCHER);
    table.add(wire::DISPATCHER);
    Workload workload(table);
    workload.run_for(1s);
    for (int change = 0; change < 8; ++change) change_members(table, workload);
    INFO("seed " << seed);
    CHECK(workload.reads > 500);
    CHECK(workload.faults == std::vector<std::string>());
  }
}

}  // namespace
}  // namespace p2hp::simulation

#include <catch2/catch.hpp>

#include <algorithm>
#include <optional>

#include "tests/end_to_end/failover/sited_pool.hpp"
#include "tests/end_to_end/failover/witness.hpp"
#include "tests/end_to_end/faults/dice.hpp"
#include "tests/end_to_end/faults/stopwatch.hpp"

namespace p2hp::test {
namespace {

const Words kinds = {"kill", "disk deletion", "freeze", "partition"};

std::size_t setting(const char* variable, std::size_t otherwise) {
  const char* const wanted = std::getenv(variable);
  return wanted != nullptr ? std::stoul(wanted) : otherwise;
}

/// Several sites and two workers, whose master is struck again and again while a user works.
class Chaos {
 public:
  Chaos() {
    for (const char* name : {"worker1", "worker2"}) workers_.push_back(&pool.lan.add_worker(name));
    witness.emplace(pool.lan);
    REQUIRE(witness->sees_work_go_on());
  }

  /// Returns the seconds until the user had written again and then got a new result.
  double fail_over(const std::string& kind) {
    std::this_thread::sleep_for(dice.between(0ms, 1000ms));
    Host& master = pool.master();
    const Stopwatch watch;
    strike(kind, master);
    REQUIRE(witness->sees_work_go_on());
    const double seconds =
        watch.report("work went on after a " + kind + " of " + pool.name_of(master));
    if (kind == "freeze" || kind == "partition") probe(master);
    heal(kind, master);
    pool.await_health();
    return seconds;
  }

  /// Faults that come close together, also to a majority, and are over before anyone has settled.
  void flurry() {
    std::vector<Host*> hosts = pool.sites;
    hosts.push_back(workers_[dice.between(0, 1)]);
    std::ranges::shuffle(hosts, dice.engine());
    hosts.resize(dice.between(1, int(hosts.size())));
    std::map<Host*, std::string> struck;
    for (Host* host : hosts) {
      strike(struck[host] = Words{"kill", "freeze", "partition"}[dice.between(0, 2)], *host);
      std::cout << "flurry: " << struck[host] << " of " << pool.name_of(*host) << std::endl;
      std::this_thread::sleep_for(dice.between(0ms, 2000ms));
    }
    std::ranges::shuffle(hosts, dice.engine());
    for (Host* host : hosts) {
      heal(struck[host], *host);
      std::this_thread::sleep_for(dice.between(0ms, 1000ms));
    }
    pool.await_health();
    REQUIRE(witness->sees_work_go_on());
  }

  Dice dice;
  SitedPool pool{int(setting("P2HP_TEST_SITES", 3))};
  std::optional<Witness> witness;

 private:
  void strike(const std::string& kind, Host& host) {
    if (kind == "kill") host.kill();
    if (kind == "disk deletion") SitedPool::destroy(host);
    if (kind == "freeze") host.freeze();
    if (kind == "partition") pool.lan.cut_off({&host});
  }

  void heal(const std::string& kind, Host& host) {
    if (kind == "kill") host.launch();
    if (kind == "disk deletion") pool.replace(host);
    host.thaw();
    pool.lan.reconnect(host);
  }

  /// Lets the user read where only the deposed master can answer, from the moment that it thaws.
  void probe(Host& deposed) {
    const std::size_t counter = witness->counter();
    pool.lan.cut_off({&deposed});
    Process reader(
        deposed.installation().command({"env", "P2HP_HOME=" + pool.lan.user().home().string(),
                                        built_program("p2hp"), "data", "ls", "--json"}));
    std::this_thread::sleep_for(300ms);
    deposed.thaw();
    std::this_thread::sleep_for(700ms);
    INFO(reader.out());
    CHECK(reader.out().empty());
    pool.lan.reconnect(deposed);
    const Finished read = reader.wait();
    if (read.status == 0) CHECK(Witness::counter_in(read.out) >= counter);
  }

  std::vector<Host*> workers_;
};

TEST_CASE("nothing that a user was told is lost or changed, however the master fails", "[chaos]") {
  const std::size_t count = setting("P2HP_TEST_FAILOVERS", kinds.size());
  Chaos chaos;
  std::map<std::string, std::vector<double>> seconds;
  Words coming;
  for (std::size_t done = 1; done <= count; ++done) {
    if (coming.empty()) std::ranges::shuffle(coming = kinds, chaos.dice.engine());
    seconds[coming.back()].push_back(chaos.fail_over(coming.back()));
    coming.pop_back();
    if (done % 5 == 0) chaos.flurry();
  }
  CHECK(chaos.witness->testify() == Words());
  const std::vector<Host*>& sites = chaos.pool.sites;
  CHECK(in_time([&] {
    return std::ranges::all_of(sites, [&](const Host* site) {
      return SitedPool::files_of(*site) == SitedPool::files_of(*sites[0]);
    });
  }));

  std::cout << "checked " << chaos.witness->summary() << '\n';
  for (auto& [kind, times] : seconds) {
    std::ranges::sort(times);
    std::cout << kind << ": " << times.size() << " times, median " << times[times.size() / 2]
              << " s, longest " << times.back() << " s\n";
  }
}

}  // namespace
}  // namespace p2hp::test

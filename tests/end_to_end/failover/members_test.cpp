// What runs on other machines, when the master goes.

#include <catch2/catch.hpp>

#include "tests/end_to_end/failover/sited_pool.hpp"
#include "tests/end_to_end/faults/held_tasks.hpp"
#include "tests/fixtures/ring.hpp"

namespace p2hp::test {
namespace {

TEST_CASE("a dispatcher and a gang across domains outlive two masters", "[members]") {
  SitedPool pool(3);
  Lan& lan = pool.lan;
  const Host& dispatcher = lan.add("dispatcher", "lab");
  lan.add_worker("near", 2, "server");
  lan.add_worker("far", 2, "lab");
  HeldTasks job(lan, 2);
  job.await_runs(2);
  Ring ring(lan.user(), lan.folder());
  ring.ask_for(1);
  ring.await(1);

  Host& first = pool.master();
  ring.ask_for(1);
  first.kill();
  ring.await(2);
  first.launch();
  pool.await_health();

  Host& second = pool.master();
  ring.ask_for(1);
  lan.cut_off({&second});
  ring.check_ending();
  const Finished finished = job.finish_all();
  CHECK(finished.status == 0);
  CHECK(finished.out == job.first_outputs());
  CHECK(job.runs_seen() == 2);
  CHECK(dispatcher.runs_node());
  CHECK(in_time([&] { return lan.domains()["far"] == "lab"; }));
  CHECK(lan.user().output_of({"run", "--", "echo", "after"}) == "after");
}

TEST_CASE("the pool's only monitor finds the new master", "[members]") {
  SitedPool pool(3);
  const Host& monitor = pool.lan.add("monitor", "watch");
  pool.lan.add_worker("worker");
  for (Host* site : pool.sites) site->launch({"up", "--without", "monitor"});
  pool.await_health();
  CHECK(pool.lan.user().output_of({"run", "--", "echo", "before"}) == "before");
  const int reigns = monitor.count_in_log("leads the pool");
  SitedPool::destroy(pool.master());
  CHECK(pool.lan.user().output_of({"run", "--", "echo", "after"}) == "after");
  CHECK(monitor.count_in_log("leads the pool") > reigns);
}

}  // namespace
}  // namespace p2hp::test

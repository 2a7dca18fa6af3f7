#include <catch2/catch.hpp>

#include "tests/end_to_end/use/reports.hpp"
#include "tests/end_to_end/use/sleepers.hpp"
#include "tests/fixtures/shell.hpp"
#include "tests/fixtures/text.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;

/// Holds in a task on the odd PC, which differs from the others in a limit that tasks inherit.
const std::string on_odd_pc = "[ $(ulimit -s) = 7000 ]";

struct Lab {
  Pool pool;
  Installation& owner = pool.server();
  Installation odd{pool.folder() / "odd", pool.folder(), {"prlimit", "--stack=7168000"}};

  void add_worker(const std::string& name, const std::string& slots = "1") {
    pool.join("worker", name, {"--slots", slots});
    REQUIRE(worker_becomes(owner, name, "online"));
  }

  void add_odd_worker() {
    odd.start_node(
        {"join", owner.output_of({"invite"}), "--name", "odd", "--slots", "1", "--always"});
    REQUIRE(worker_becomes(owner, "odd", "online"));
  }
};

TEST_CASE_METHOD(Lab, "a small job gets its share behind another user's million long tasks") {
  add_worker("pc", "2");
  const Sleepers theirs;
  const std::string large = owner.output_of(
      Words{"run", "--detach", "--retries", "0", "--priority", "9", "--array", "1-1000000"} +
      theirs.command());
  REQUIRE((theirs.starts(1) && theirs.starts(2)));

  const Installation& ann = pool.join("user", "ann");
  CHECK(ann.start_p2hp(Words{"run", "--array", "1-3"} + script("echo $1"))
            ->wait(std::chrono::seconds(60))
            .out == numbers(1, 3));
  CHECK((theirs.starts(1) && theirs.starts(2)));  // the one that was preempted is back

  const Sleepers hers;
  ann.output_of(Words{"run", "--detach", "--array", "1-1000"} + hers.command());
  REQUIRE(hers.starts(1));
  CHECK(theirs.is_running(1) != theirs.is_running(2));
  CHECK(job_record(owner, large).at("failed") == "0");
}

TEST_CASE_METHOD(Lab, "a higher priority preempts, and an equal one waits its turn") {
  add_worker("pc");
  const Sleepers first;
  const std::string job =
      owner.output_of(Words{"run", "--detach", "--array", "1"} + first.command());
  REQUIRE(first.starts(1));
  const std::string equal = owner.output_of({"run", "--detach", "--", "true"});

  CHECK(owner.start_p2hp({"run", "--priority", "1", "--", "echo", "high"})
            ->wait(std::chrono::seconds(60))
            .out == "high\n");
  CHECK(first.starts(1));
  CHECK(job_record(owner, equal).at("state") == "waiting");
  owner.output_of({"cancel", job});
  CHECK(owner.p2hp({"wait", equal}).status == 0);
}

TEST_CASE_METHOD(Lab, "J1: a PC that fails every task is set aside, and the job succeeds") {
  add_odd_worker();
  add_worker("sound", "2");  // the task that stays, below, may start before the others' retries
  const Finished finished = owner.p2hp(Words{"run", "--retries", "0", "--array", "1-40"} +
                                       script(on_odd_pc + " && exit 1; sleep 0.05; echo $1"));
  CHECK(finished.status == 0);
  CHECK(finished.out == numbers(1, 40));

  // The last task stays, so that there is something to ask about.
  const std::string job =
      owner.output_of(Words{"run", "--detach", "--array", "1-20"} +
                      script(on_odd_pc + " && exit 1; [ $1 != 20 ] || sleep 1000"));
  CHECK(eventually([&] { return job_record(owner, job).at("succeeded") == "19"; }));
  CHECK_THAT(owner.output_of({"why", job}), Contains("odd") && Contains("other PCs completed"));
}

TEST_CASE_METHOD(Lab, "J2: a task that fails on every PC sets none aside") {
  add_odd_worker();
  add_worker("other");
  const Finished failing =
      owner.p2hp(Words{"run", "--array", "1-20"} + script("[ $1 -gt 10 ] && echo $1"));
  CHECK(failing.status == 1);
  CHECK(job_record(owner, "1").at("failed") == "10");
  CHECK(job_record(owner, "1").at("succeeded") == "10");
  CHECK_THAT(failing.err, Contains("on 2 different PCs"));

  const Sleepers both;
  const std::string job =
      owner.output_of(Words{"run", "--detach", "--array", "1-2"} + both.command());
  CHECK((both.starts(1) && both.starts(2)));
  CHECK_THAT(owner.output_of({"why", job}), !Contains("aside"));
}

TEST_CASE_METHOD(Lab,
                 "J5: tasks whose hard deadline passes in the queue are not started, and expire") {
  add_worker("pc");
  const Sleepers blocker;
  const std::string blocking =
      owner.output_of(Words{"run", "--detach", "--array", "1"} + blocker.command());
  REQUIRE(blocker.starts(1));
  const Sleepers late;
  const std::string soft = owner.output_of({"run", "--detach", "--by", "1s", "--", "echo", "soft"});
  const Finished hard =
      owner.p2hp(Words{"run", "--by", "2s", "--hard", "--array", "1-3"} + late.command());
  CHECK(hard.status == 1);
  CHECK_THAT(hard.err, Contains("expired"));

  owner.output_of({"cancel", blocking});
  CHECK(owner.p2hp({"wait", soft}).status == 0);
  CHECK(owner.output_of({"get", soft}) == "soft");
  CHECK_FALSE(late.is_running(1));
  CHECK(column(owner, {"jobs"}, "state") == Words{"cancelled", "done", "expired"});
}

TEST_CASE_METHOD(Lab, "J7: the last task on the slowest PC is copied, and the first result wins") {
  add_odd_worker();
  const Sleepers slow;
  Words command = slow.command();
  // The odd PC sleeps where the test can see it; any other is done at once.
  command.insert(command.begin() + 1, {"sh", "-c", on_odd_pc + " && exec \"$@\"; echo {}", "_"});
  const auto runner = owner.start_p2hp(Words{"run", "--array", "1-4"} + command);
  REQUIRE(slow.starts(1));
  add_worker("fast");
  const Finished finished = runner->wait(std::chrono::seconds(60));
  CHECK(finished.status == 0);
  CHECK(finished.out == numbers(1, 4));
  CHECK(slow.ends(1));
}

}  // namespace
}  // namespace p2hp::test

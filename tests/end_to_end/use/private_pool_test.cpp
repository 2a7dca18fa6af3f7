#include <catch2/catch.hpp>

#include <csignal>

#include "tests/end_to_end/use/reports.hpp"
#include "tests/end_to_end/use/sleepers.hpp"

namespace p2hp::test {
namespace {

class NoPool {
 public:
  bool is_running() const { return any_process_has_argument(user.home() / "private"); }
  bool stops() const {
    return eventually([this] { return !is_running(); });
  }

  TemporaryFolder folder;
  Installation user{folder / "home", folder.path()};
  Sleepers sleepers;
};

TEST_CASE_METHOD(NoPool, "a private pool leaves no process and no pool set up, and keeps the job") {
  CHECK(user.output_of({"run", "--", "echo", "hello"}) == "hello");
  CHECK(stops());
  CHECK(column(user, {"jobs"}, "state") == Words{"done"});
  CHECK(fs::status(user.home()).permissions() == fs::perms::owner_all);
  check_error(user.p2hp({"invite"}), 2, "no pool is set up");
  check_error(user.p2hp({"workers"}), 2, "no pool is set up");
}

TEST_CASE_METHOD(NoPool, "users who come and go at the same time share the private pool") {
  const char* script = R"(for round in 1 2 3 4; do "$0" run --array 1-2 -- echo {} || exit; done)";
  std::list<Process> users;
  while (users.size() < 5) {
    users.emplace_back(user.command({"sh", "-c", script, built_program("p2hp")}));
  }
  for (Process& process : users) {
    const Finished finished = process.wait();
    INFO(finished.err);
    CHECK(finished.out == "1\n2\n1\n2\n1\n2\n1\n2\n");
  }
  CHECK(stops());
}

TEST_CASE_METHOD(NoPool, "a private pool stays for a detached job, and keeps its results") {
  const std::string job =
      user.output_of(Words{"run", "--detach", "--array", "1"} + sleepers.command("0.5"));
  CHECK(stops());
  CHECK(user.output_of({"get", job}) == "1");
}

TEST_CASE_METHOD(NoPool, "down stops a private pool, and its detached job goes on with the next") {
  user.output_of(Words{"run", "--detach", "--array", "1"} + sleepers.command());
  REQUIRE(sleepers.starts(1));
  CHECK(is_running());
  user.output_of({"down"});
  CHECK(stops());
  CHECK(sleepers.ends(1));
  CHECK(column(user, {"jobs"}, "state") == Words{"running"});
  CHECK(sleepers.starts(1));
}

TEST_CASE_METHOD(NoPool, "the first up takes over the private pool's data and jobs") {
  write_file(folder / "notes", "kept");
  user.output_of({"data", "put", "notes", "notes"});
  const std::string finished = user.output_of({"run", "--detach", "--", "echo", "precious"});
  user.output_of({"wait", finished});
  const std::string running =
      user.output_of(Words{"run", "--detach", "--array", "1"} + sleepers.command("1"));

  user.start_node({"up", "--listen", "127.0.0.1:0"});
  CHECK(stops());
  user.output_of({"data", "get", "notes", "fetched"});
  CHECK(read_file(folder / "fetched") == "kept");
  CHECK(user.output_of({"get", finished}) == "precious");
  user.output_of({"wait", running});
  CHECK(user.output_of({"get", running}) == "1");
}

TEST_CASE_METHOD(NoPool, "a killed user's job ends, and the private pool with it") {
  const auto doomed = user.start_p2hp(Words{"run", "--array", "1"} + sleepers.command());
  REQUIRE(sleepers.starts(1));
  doomed->signal(SIGKILL);
  CHECK(sleepers.ends(1));
  CHECK(stops());
  CHECK(column(user, {"jobs"}, "state") == Words{"cancelled"});
}

TEST_CASE_METHOD(NoPool, "a killed user's job does not hold up one who stays") {
  const auto doomed = user.start_p2hp(Words{"run", "--array", "1-100000"} + sleepers.command());
  REQUIRE(sleepers.starts(1));
  const auto staying = user.start_p2hp({"run", "--", "echo", "my turn"});
  eventually([&] { return !staying->out().empty() || report(user, {"jobs"}).size() == 2; });
  doomed->signal(SIGKILL);
  CHECK(staying->wait(std::chrono::seconds(30)).out == "my turn\n");
  CHECK(stops());
}

TEST_CASE_METHOD(NoPool, "a user whose private pool is killed is told, and the next starts anew") {
  const auto waiting = user.start_p2hp(Words{"run", "--array", "1-100000"} + sleepers.command());
  REQUIRE(sleepers.starts(1));
  REQUIRE(::kill(std::stoi(read_file(user.home() / "private/p2hp.pid")), SIGKILL) == 0);
  check_error(waiting->wait(), 1, "the private pool has stopped");
  CHECK(user.output_of({"run", "--", "echo", "again"}) == "again");
  CHECK(stops());
}

}  // namespace
}  // namespace p2hp::test

#include <catch2/catch.hpp>

#include "tests/end_to_end/use/reports.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;

TEST_CASE("an invitation is in no process list and no log, and can come on standard input") {
  Pool pool;
  const std::string token = pool.server().output_of({"invite", "--uses", "2"});
  Installation& pc = pool.add_home("pc");
  pc.start_node({"join", token, "--name", "pc"});
  const std::string listed = read_file("/proc/" + std::to_string(pc.node().id()) + "/cmdline");
  CHECK_THAT(listed, Contains("join") && !Contains(token.substr(token.size() - 20)));

  const Installation& piped = pool.add_home("piped");
  const std::string script = R"(echo "$1" | "$0" join - --detach)";
  CHECK(run(piped.command({"sh", "-c", script, built_program("p2hp"), token})).status == 0);
  CHECK(eventually(
      [&] { return column(pool.server(), {"workers"}, "state") == Words(2, "online"); }));
  const Installation& empty = pool.add_home("empty");
  check_error(run(empty.command({"sh", "-c", script, built_program("p2hp"), ""})), 2, "invitation");
  CHECK_THAT(pc.node().err() + pool.server().node().err() + read_file(piped.home() / "p2hp.log"),
             !Contains("p2hp1_"));
}

TEST_CASE("invitations are listed and revoked, with their workers if asked") {
  Pool pool;
  const Installation& owner = pool.server();
  const std::string token = owner.output_of({"invite", "--uses", "5", "--volunteer", "school"});
  pool.add_home("pc").start_node({"join", token, "--name", "pc", "--volunteer", "me"});
  const Record invitation = report(owner, {"invitations"}).at(0);
  CHECK(invitation.at("uses_left") == "4");
  CHECK(invitation.at("members/0") == "pc");
  CHECK(worker_record(owner, "pc").at("volunteer") == "school");
  const std::string id = invitation.at("id");
  CHECK_THAT(owner.output_of({"invitations"}), Contains(id) && Contains("valid"));

  CHECK(owner.output_of({"revoke", "--invitation", id}).empty());
  CHECK(column(owner, {"invitations"}, "state") == Words{"revoked"});
  check_error(pool.add_home("late").p2hp({"join", token, "--detach"}), 1, "has been revoked");
  CHECK(worker_becomes(owner, "pc", "online"));
  CHECK(owner.output_of({"revoke", "--invitation", id, "--with-members"}) == "pc");
  CHECK(eventually([&] { return report(owner, {"workers"}).empty(); }));

  check_error(owner.p2hp({"revoke"}), 2, "say either");
  check_error(owner.p2hp({"revoke", "pc", "--with-members"}), 2, "say either");
  check_error(owner.p2hp({"revoke", "--invitation", "nothing"}), 2, "there is no invitation");
  check_error(owner.p2hp({"invite", "--role", "user", "--trusted"}), 2, "are for workers");
  check_error(owner.p2hp({"invite", "--role", "datapool", "--domain", "east"}), 2,
              "are for workers");
  check_error(owner.p2hp({"readmit", "nobody"}), 2, "nobody");
  check_error(pool.join("user", "ada").p2hp({"invitations"}), 1, "only the pool's owner");
}

TEST_CASE("workers says what each is running and for whom, or why it is not") {
  Pool pool;
  const Installation& owner = pool.server();
  Installation& pc = pool.join("worker", "pc", {}, {"--trusted"});
  const auto activity_becomes = [&](const std::string& words) {
    return eventually([&] { return worker_record(owner, "pc")["activity"].ends_with(words); });
  };
  CHECK(activity_becomes("there is no task for it"));
  CHECK(worker_record(owner, "pc").at("trust") == "trusted");
  pool.join("user", "ada").output_of({"run", "--detach", "--", "sleep", "600"});
  CHECK(activity_becomes("running job 1 for ada"));
  CHECK_THAT(owner.output_of({"workers"}), Contains("for ada"));
  const Installation& bob = pool.join("user", "bob");
  CHECK_FALSE(worker_record(bob, "pc").contains("tasks/0/seconds"));
  CHECK_THAT(bob.output_of({"workers"}), Contains("other users' tasks") && !Contains("ada"));

  pc.output_of({"pause"});
  CHECK(activity_becomes("its owner has paused it"));
  CHECK(worker_record(owner, "pc").at("rest") == "paused");
  CHECK(worker_record(owner, "pc").at("state") == "online");
  pc.kill_node();
  CHECK(activity_becomes("out of reach"));

  pool.server().start_node({"up", "--slots", "1"});
  CHECK(worker_record(owner, "server").at("trust") == "trusted");
}

TEST_CASE("workers shows a PC that is set aside") {
  Pool pool;
  const Installation& owner = pool.server();
  pool.join("worker", "sound", {"--slots", "2"});
  // Its tasks inherit this limit, and fail when they see it.
  Installation broken(pool.folder() / "broken", pool.folder(), {"prlimit", "--cpu=77777"});
  broken.start_node(
      {"join", owner.output_of({"invite"}), "--name", "broken", "--always", "--slots", "2"});
  const auto is_set_aside = [&] {
    owner.output_of(
        {"run", "--array", "1-8", "--retries", "9", "--", "sh", "-c", "[ $(ulimit -t) != 77777 ]"});
    return worker_record(owner, "broken")["activity"].starts_with("set aside");
  };
  REQUIRE(eventually(is_set_aside, std::chrono::seconds(120)));
  CHECK(std::stod(worker_record(owner, "broken")["set_aside_seconds"]) > 0);
  CHECK(std::stod(worker_record(owner, "sound")["set_aside_seconds"]) == 0);
}

TEST_CASE("credit is for accepted work, by volunteer and by user, and survives a restart") {
  Pool pool;
  Installation& owner = pool.server();
  const Installation& pc = pool.join("worker", "pc1", {"--volunteer", "vera"});
  pool.join("worker", "pc2", {"--volunteer", "vera"});
  const Installation& ada = pool.join("user", "ada");
  CHECK(ada.p2hp({"run", "--array", "1-6", "--", "test", "{}", "-le", "5"}).status == 1);
  owner.output_of({"run", "--", "true"});
  owner.start_node();

  Record all = report(owner, {"credit"}).at(0);
  CHECK(all["volunteers/0/name"] == "vera");
  CHECK(all["volunteers/0/tasks"] == "6");
  CHECK(all["users/1/name"] == "owner");
  Record hers = report(ada, {"credit"}).at(0);
  CHECK(hers["users/0/tasks"] == "5");
  CHECK_FALSE(hers.contains("users/1/name"));
  CHECK(report(pc, {"credit"}).at(0)["volunteers/0/tasks"] == "6");
  CHECK_THAT(pc.output_of({"credit"}), Contains("vera") && !Contains("ada"));
}

#ifndef P2HP_SANITIZED  // the sanitizers must be the first to intercept calls, as must libfaketime
TEST_CASE("a running node renews its certificate, and one that was off for a year is told") {
  const TemporaryFolder folder;
  write_file(folder / "offset", "+0");
  Installation server(folder / "server", folder.path(),
                      {"env", "LD_PRELOAD=/usr/$LIB/faketime/libfaketimeMT.so.1",
                       "FAKETIME_TIMESTAMP_FILE=" + (folder / "offset").string(),
                       "FAKETIME_DONT_FAKE_MONOTONIC=1"});
  const auto restart_server_at = [&](const std::string& offset) {
    write_file(folder / "offset", offset);
    server.start_node({"up", "--listen", "127.0.0.1:0", "--slots", "0"});
  };
  restart_server_at("+0");
  Installation awake(folder / "awake", folder.path());
  Installation asleep(folder / "asleep", folder.path());
  awake.start_node({"join", server.output_of({"invite"}), "--name", "awake", "--always"});
  asleep.start_node({"join", server.output_of({"invite"})});
  asleep.kill_node();
  awake.kill_node();

  restart_server_at("+300d");
  awake.start_node();
  REQUIRE(eventually([&] { return awake.node().err().find("renewed") != std::string::npos; }));
  restart_server_at("+400d");
  REQUIRE(worker_becomes(server, "awake", "online"));
  CHECK(server.output_of({"run", "--", "echo", "renewed"}) == "renewed");
  awake.start_node();

  check_error(asleep.p2hp({"up", "--detach"}), 1, "expired");
  asleep.start_node({"join", server.output_of({"invite"}), "--name", "woken"});
  CHECK(worker_becomes(server, "woken", "online"));
}
#endif

}  // namespace
}  // namespace p2hp::test

#include <catch2/catch.hpp>

#include <csignal>
#include <thread>

#include "tests/end_to_end/use/reports.hpp"
#include "tests/end_to_end/use/sleepers.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;

const Words up_on_loopback = {"up", "--listen", "127.0.0.1:0"};

/// From " is up: " to the end of its line: the node's roles and its address.
std::string roles_and_address(const std::string& messages) {
  const std::string rest = messages.substr(messages.find(" is up: "));
  return rest.substr(0, rest.find('\n'));
}

void check_pool_works(const Installation& user) {
  CHECK(user.output_of({"run", "--array", "1-4", "--", "echo", "{}"}) == "1\n2\n3\n4");
}

TEST_CASE("a detached node is ready on return, leaves its process id, and stops on down") {
  const TemporaryFolder folder;
  const Installation server(folder / "home", folder.path());
  // A service manager may start it without a standard input.
  const Words starter = GENERATE(Words{}, Words{"sh", "-c", "exec \"$@\" <&-", "_"});
  const Words up = Words{built_program("p2hp")} + up_on_loopback + Words{"--detach"};
  const Finished started = run(server.command(starter + up));
  REQUIRE(started.status == 0);
  CHECK(started.out.empty());
  CHECK(column(server, {"workers"}, "state") == Words{"online"});

  const std::string process = std::to_string(std::stoi(read_file(server.home() / "p2hp.pid")));
  CHECK(fs::equivalent("/proc/" + process + "/exe", built_program("p2hp")));
  check_error(server.p2hp({"up"}), 1, "process " + process);
  check_error(server.p2hp({"up", "--detach"}), 1, "already running");
  check_pool_works(server);

  CHECK(server.p2hp({"down"}).status == 0);
  CHECK_FALSE(fs::exists(server.home() / "p2hp.pid"));
  const Finished again = server.p2hp({"down"});
  CHECK(again.status == 0);
  CHECK_THAT(again.err, Contains("nothing is running"));
}

TEST_CASE("up again brings back the port, the roles, the members, the jobs and the data") {
  Pool pool;
  Installation& server = pool.server();
  const std::string before = roles_and_address(server.node().err());
  pool.join("worker", "pc1");
  write_file(pool.folder() / "notes", "kept");
  server.output_of({"data", "put", "notes", "notes"});
  const std::string job = server.output_of({"run", "--detach", "--", "echo", "kept too"});
  server.output_of({"wait", job});

  server.output_of({"down"});
  CHECK(server.node().wait().status == 0);
  server.start_node(GENERATE(Words{"up"}, up_on_loopback));

  REQUIRE(roles_and_address(server.node().err()) == before);
  CHECK(server.output_of({"get", job}) == "kept too");
  server.output_of({"data", "get", "notes", "copy"});
  CHECK(read_file(pool.folder() / "copy") == "kept");
  check_pool_works(server);
}

TEST_CASE("a port that is taken is named, with the way out") {
  Pool pool;
  const std::string line = roles_and_address(pool.server().node().err());
  const std::string address = line.substr(line.rfind(' ') + 1);
  Installation& second = pool.add_home("second");
  check_error(second.p2hp({"up", "--listen", address, "--detach"}), 1, "--listen");
  second.start_node(up_on_loopback);
  check_pool_works(second);
}

TEST_CASE("homes and keys are closed to other users") {
  Pool pool;
  const auto others = fs::perms::group_all | fs::perms::others_all;
  fs::create_directories(pool.folder() / "homes/pc1");  // a folder that was there, and open
  for (const Installation* member :
       {&pool.server(), &pool.join("worker", "pc1"), &pool.join("user", "ada")}) {
    CHECK((fs::status(member->home()).permissions() & others) == fs::perms::none);
    for (const auto& key : fs::directory_iterator(member->home() / "identity")) {
      CHECK((key.status().permissions() & others) == fs::perms::none);
    }
  }
}

TEST_CASE("workers reports hardware and software, and who has gone") {
  Pool pool;
  const Installation& server = pool.server();
  CHECK(report(server, {"workers"}).empty());
  Installation& worker = pool.join("worker", "pc1", {"--slots", "3"});
  REQUIRE(worker_becomes(server, "pc1", "online"));

  const Record record = worker_record(server, "pc1");
  CHECK(record.at("domain") == "server");
  CHECK(record.at("slots") == "3");
  for (const char* number :
       {"hardware/cores", "hardware/memory_bytes", "hardware/free_disk_bytes"}) {
    CHECK(std::stoull(record.at(number)) > 0);
  }
  CHECK_THAT(record.at("software/kernel"), Contains("Linux"));
  CHECK_THAT(record.at("software/libc"), Contains("glibc"));
  CHECK_THAT(record.at("software/sandbox"), Catch::Matches("namespaces|landlock"));
  CHECK_THAT(server.output_of({"workers"}), Contains("pc1") && Contains("online"));

  worker.output_of({"down"});
  CHECK(worker_becomes(server, "pc1", "offline"));
  worker.start_node({"up"});
  CHECK(worker_becomes(server, "pc1", "online"));
  CHECK(worker_record(server, "pc1").at("slots") == "3");
}

TEST_CASE("separate processes share a job among the workers of two dispatchers") {
  Pool pool({"--slots", "0", "--without", "monitor,dispatcher"});
  const Installation& server = pool.server();
  pool.join("monitor", "watch");
  pool.join("dispatcher", "east");
  pool.join("dispatcher", "west");
  pool.join("worker", "pc1", {}, {"--domain", "west"});
  pool.join("worker", "pc2", {}, {"--domain", "east"});
  REQUIRE(worker_becomes(server, "pc1", "online"));
  REQUIRE(worker_becomes(server, "pc2", "online"));
  CHECK(worker_record(server, "pc1").at("domain") == "west");
  CHECK(worker_record(server, "pc2").at("domain") == "east");

  // Each domain has one slot, and neither task ends.
  const Sleepers sleepers;
  const std::string job =
      server.output_of(Words{"run", "--detach", "--array", "1-2"} + sleepers.command());
  CHECK(sleepers.starts(1));
  CHECK(sleepers.starts(2));
  server.output_of({"cancel", job});
  check_pool_works(server);
}

TEST_CASE("a job that has no monitor or no worker says so, and runs when they come") {
  Pool pool({"--slots", "0", "--without", "monitor"});
  const auto user = pool.server().start_p2hp({"run", "--", "echo", "at last"});
  const auto says = [&](const char* words) {
    return eventually([&] { return user->err().find(words) != std::string::npos; });
  };
  CHECK(says("no monitor leads the pool"));
  pool.join("monitor", "watch");
  CHECK(says("no worker is online"));
  const auto waiter = pool.server().start_p2hp({"wait", "1"});
  CHECK(eventually([&] { return waiter->err().find("no worker is online") != std::string::npos; }));
  pool.join("worker", "pc1");
  CHECK(user->wait().out == "at last\n");
}

TEST_CASE("a killed worker's tasks go to another, and cost no retry") {
  Pool pool;
  const Installation& server = pool.server();
  Installation& first = pool.join("worker", "pc1");
  const Sleepers sleepers;
  const auto user =
      server.start_p2hp(Words{"run", "--retries", "0", "--array", "1-2"} + sleepers.command("1"));
  REQUIRE(eventually([&] { return sleepers.is_running(1) || sleepers.is_running(2); }));
  first.kill_node();
  pool.join("worker", "pc2");

  const Finished finished = user->wait();
  CHECK(finished.status == 0);
  CHECK(finished.out == "1\n2\n");
}

TEST_CASE("a bad invitation gets a clear error, and the pool carries on") {
  Pool pool;
  const Installation& server = pool.server();
  const Installation& newcomer = pool.add_home("newcomer");
  const auto join = [&](const std::string& token) {
    return newcomer.p2hp({"join", token, "--detach"});
  };

  SECTION("used") {
    const std::string token = server.output_of({"invite", "--role", "user", "--uses", "2"});
    pool.add_home("ada").output_of({"join", token, "--name", "ada"});
    pool.add_home("bob").output_of({"join", token, "--name", "bob"});
    check_error(join(token), 1, "already been used");
  }
  SECTION("expired") {
    const std::string token = server.output_of({"invite", "--expires", "1s"});
    std::this_thread::sleep_for(std::chrono::milliseconds(2100));  // lifetimes are whole seconds
    check_error(join(token), 1, "expired");
  }
  SECTION("mistyped") {
    std::string token = server.output_of({"invite"});
    check_error(join(token.substr(0, token.size() - 5)), 2, "cut short or mistyped");
    token[20] = token[20] == 'A' ? 'B' : 'A';
    check_error(join(token), 2, "cut short or mistyped");
    check_error(join("hello"), 2, "not an invitation");
  }
  SECTION("for another role") {
    const std::string token = server.output_of({"invite", "--role", "user"});
    check_error(newcomer.p2hp({"join", token, "--slots", "2"}), 2, "is for a user");
  }
  SECTION("of another pool than the home's") {
    Pool other;
    const std::string token = other.server().output_of({"invite", "--role", "user"});
    check_error(pool.join("user", "ada").p2hp({"join", token}), 2, "another pool");
  }
  SECTION("of a pool that another has replaced at its address") {
    Pool other;
    const std::string token = other.server().output_of({"invite"});
    const std::string line = roles_and_address(other.server().node().err());
    other.server().output_of({"down"});
    other.add_home("successor").start_node({"up", "--listen", line.substr(line.rfind(' ') + 1)});
    check_error(join(token), 1, "another pool");
  }

  newcomer.output_of({"join", server.output_of({"invite"}), "--always", "--detach"});
  check_pool_works(server);
}

TEST_CASE("a join can be repeated, and a name that is taken is varied") {
  Pool pool;
  const std::string token = pool.server().output_of({"invite", "--uses", "2"});
  const Words join = {"join", token, "--name", "pc", "--slots", "1", "--always"};
  Installation& first = pool.add_home("first");
  first.start_node(join);
  first.start_node(join);
  pool.add_home("second").start_node(join);
  CHECK(eventually(
      [&] { return column(pool.server(), {"workers"}, "state") == Words{"online", "online"}; }));
}

TEST_CASE("a revoked member is shut out, and only the owner invites and revokes") {
  Pool pool({"--slots", "1"});
  const Installation& server = pool.server();
  Installation& worker = pool.join("worker", "pc1");
  const Installation& ada = pool.join("user", "ada");
  check_error(ada.p2hp({"invite"}), 1, "only the pool's owner");
  check_error(ada.p2hp({"revoke", "pc1"}), 1, "only the pool's owner");
  check_error(worker.p2hp({"jobs"}), 1, "not as a user");
  check_error(server.p2hp({"revoke", "nobody"}), 2, "nobody named nobody");
  check_pool_works(ada);

  server.output_of({"revoke", "ada"});
  check_error(ada.p2hp({"jobs"}), 1, "revoked");
  server.output_of({"revoke", "pc1"});
  CHECK(eventually([&] { return worker.node().err().find("revoked") != std::string::npos; }));
  CHECK(eventually([&] { return column(server, {"workers"}, "name") == Words{"server"}; }));
  worker.kill_node();
  check_error(worker.p2hp({"up", "--detach"}), 1, "revoked");
  check_pool_works(server);
}

TEST_CASE("a folder that others share is not taken for a home") {
  const TemporaryFolder shared;
  const fs::perms for_all = fs::perms::all | fs::perms::sticky_bit;
  fs::permissions(shared.path(), for_all);
  const Installation user(shared.path(), shared.path());
  check_error(user.p2hp({"jobs"}), 2, "a folder of your own");
  CHECK(fs::status(shared.path()).permissions() == for_all);
}

TEST_CASE("a report that cannot be written is an error") {
  Pool pool;
  const Words to_full_disk = {"sh", "-c", "\"$0\" invite >/dev/full", built_program("p2hp")};
  check_error(run(pool.server().command(to_full_disk)), 1, "cannot write");
}

TEST_CASE("users do not see each other's jobs or data") {
  Pool pool({"--slots", "1"});
  const Installation& ada = pool.join("user", "ada");
  const Installation& bob = pool.join("user", "bob");
  write_file(pool.folder() / "hers", "Ada's");
  write_file(pool.folder() / "his", "Bob's");
  ada.output_of({"data", "put", "hers", "notes"});
  const std::string job = ada.output_of({"run", "--detach", "--", "echo", "secret"});

  CHECK(report(bob, {"jobs"}).empty());
  for (const char* command : {"get", "wait", "cancel", "rm"}) {
    check_error(bob.p2hp({command, job}), 2, "there is no job");
  }
  CHECK(report(bob, {"data", "ls"}).empty());
  check_error(bob.p2hp({"data", "get", "notes", "copy"}), 2, "nothing named");
  check_error(bob.p2hp({"data", "rm", "notes"}), 2, "nothing named");
  bob.output_of({"data", "put", "his", "notes"});

  ada.output_of({"data", "get", "notes", "copy"});
  CHECK(read_file(pool.folder() / "copy") == "Ada's");
  ada.output_of({"wait", job});
  CHECK(ada.output_of({"get", job}) == "secret");
  CHECK(job_record(pool.server(), job).at("owner") == "ada");
}

TEST_CASE("a pool that is down is reported, and no private one takes its place") {
  Pool pool;
  const Installation& ada = pool.join("user", "ada");
  const std::string token = pool.server().output_of({"invite"});
  pool.server().output_of({"down"});
  const auto commands = std::to_array({
      ada.start_p2hp({"run", "--", "true"}),
      ada.start_p2hp({"data", "ls"}),
      pool.server().start_p2hp({"jobs"}),
      pool.server().start_p2hp({"workers"}),
      pool.add_home("late").start_p2hp({"join", token, "--detach"}),
  });
  for (const auto& command : commands) check_error(command->wait(), 1, "is the pool running?");
  CHECK_FALSE(fs::exists(ada.home() / "private"));
}

TEST_CASE("an interrupted run leaves its job to the pool, and says how to follow it") {
  Pool pool;
  const auto user = pool.server().start_p2hp({"run", "--", "echo", "later"});
  REQUIRE(eventually([&] { return user->err().find("no worker") != std::string::npos; }));
  user->signal(SIGINT);
  CHECK_THAT(user->wait().err, Contains("p2hp wait 1"));
  pool.join("worker", "pc1");
  pool.server().output_of({"wait", "1"});
  CHECK(pool.server().output_of({"get", "1"}) == "later");
}

}  // namespace
}  // namespace p2hp::test

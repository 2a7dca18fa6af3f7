// The built-in components through the command, and the component SDK through its examples.

#include <p2hp/event_receiver.hpp>

#include <catch2/catch.hpp>
#include <csignal>
#include <future>

#include "tests/end_to_end/use/reports.hpp"
#include "tests/end_to_end/use/sleepers.hpp"
#include "tests/fixtures/text.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;

struct Lab {
  Pool pool;
  Installation& owner = pool.server();

  Installation& add_worker(const std::string& name, const std::string& slots = "1") {
    Installation& worker = pool.join("worker", name, {"--slots", slots});
    REQUIRE(worker_becomes(owner, name, "online"));
    return worker;
  }

  static bool comes_to_say(const Installation& home, const Words& command,
                           const std::string& part) {
    return eventually([&] { return contains(home.output_of(command), part); });
  }

  std::unique_ptr<Process> start_example(const std::string& name, const Words& arguments = {}) {
    auto process = std::make_unique<Process>(
        owner.command(Words{built_program("example-" + name)} + arguments));
    REQUIRE(eventually([&] { return contains(process->err(), ": registered"); }));
    return process;
  }

  void restart_server() {
    owner.kill_node();
    owner.start_node();
  }
};

TEST_CASE_METHOD(Lab, "events are followed through a restart of the server, each once") {
  const auto follower = owner.start_p2hp({"events", "--follow", "--json"});
  Installation& pc = add_worker("pc");
  const Installation& ann = pool.join("user", "ann");
  ann.p2hp({"run", "--retries", "0", "--name", "hers", "--", "false"});
  REQUIRE(comes_to_say(owner, {"events"}, "worker.connected"));  // a dispatcher tells it late
  restart_server();
  owner.output_of({"processes", "start", "--", "true"});
  pc.kill_node();
  ann.output_of({"publish", "backup.done", "all \x1b[2J saved", "files=12"});
  for (const char* kind :
       {"member.joined", "worker.connected", "job.submitted", "task.failed", "job.ended",
        "process_group.started", "worker.disconnected", "backup.done"}) {
    CAPTURE(kind);
    CHECK(eventually([&] { return contains(follower->out(), kind); }));
  }
  CHECK(
      eventually([&] { return follower->out() == owner.output_of({"events", "--json"}) + "\n"; }));
  CHECK_THAT(ann.output_of({"events", "--last", "1", "--kind", "backup"}),
             Contains(R"(all \x1b[2J saved (from ann))") && !Contains("\n"));
  CHECK_THAT(pool.join("user", "bob").output_of({"events"}),
             Contains("pc") && !Contains("hers") && !Contains("ann"));
  check_error(ann.p2hp({"events", "--after", "9999"}), 1, "not from this log");
  check_error(ann.p2hp({"publish", "x", "\xff"}), 2, "not UTF-8");
}

TEST_CASE_METHOD(Lab, "a mistyped kind of event is pointed out") {
  check_error(owner.p2hp({"events", "--kind", "job.endd"}), 2, R"(did you mean "job.ended")");
  check_error(owner.p2hp({"events", "--follow", "--kind", "worker.x*"}), 2, "there is no kind");
  CHECK_THAT(owner.p2hp({"events", "--kind", "jobs"}).err, Contains(R"(did you mean "job")"));
  CHECK_THAT(owner.p2hp({"events", "--kind", "backup"}).err,
             Contains("none such has been published"));
  owner.output_of({"publish", "backup.done", "saved"});
  for (const char* kind : {"backup", "job", "node.drained", "worker.*"}) {
    const Finished known = owner.p2hp({"events", "--kind", kind});
    CHECK((known.status == 0 && known.err.empty()));
  }
}

TEST_CASE_METHOD(Lab, "a component starts no private pool, and says that none is set up") {
  const Installation& nowhere = pool.add_home("nowhere");
  for (const Words& program :
       {Words{built_program("example-echo-server")}, Words{built_program("example-echo-client")}}) {
    const Finished ended = run(nowhere.command(program));
    CHECK(ended.status == 2);
    CHECK_THAT(ended.err, Contains("no pool is set up"));
  }
  CHECK_FALSE(fs::exists(nowhere.home() / "private"));
}

TEST_CASE_METHOD(Lab, "a worker is drained, taken offline, and readmitted only by its diagnostic") {
  Installation& pc = add_worker("pc");
  const Sleepers sleepers;
  const std::string job =
      owner.output_of(Words{"run", "--detach", "--array", "1-2"} + sleepers.command());
  REQUIRE(sleepers.starts(1));
  check_error(owner.p2hp({"drain", "pc", "nobody"}), 2, "nobody named nobody");
  check_error(pool.join("user", "ann").p2hp({"drain", "pc"}), 1, "only the pool's owner");
  owner.output_of({"drain", "pc", "--reason", "new disk"});
  CHECK(worker_record(owner, "pc").at("state") == "draining");
  CHECK(comes_to_say(owner, {"why", job}, "drained it (new disk)"));
  CHECK(comes_to_say(pc, {"status"}, "drained it (new disk)"));
  CHECK(sleepers.is_running(1));

  owner.output_of({"offline", "p*", "--diagnostic", "echo too hot; exit 3"});
  CHECK(sleepers.ends(1));
  restart_server();
  CHECK(comes_to_say(owner, {"workers"}, "taken offline"));
  const Finished failed = owner.p2hp({"readmit", "pc"});
  CHECK((failed.status == 1 && contains(failed.err, "pc stays offline")));
  const std::string diagnostic = column(owner, {"nodes"}, "diagnostic_job").at(0);
  CHECK_THAT(owner.p2hp({"logs", diagnostic}).out, Contains("too hot"));
  CHECK_FALSE((sleepers.is_running(1) || sleepers.is_running(2)));

  owner.output_of({"cancel", job});
  owner.output_of({"readmit", "pc", "--diagnostic", "true"});
  owner.output_of({"drain", "pc", "--wait"});
  CHECK(worker_record(owner, "pc").at("state") == "drained");
  owner.output_of({"offline", "pc"});
  CHECK_THAT(owner.output_of({"readmit", "pc"}), Contains("in service"));  // by the built-in one
  CHECK(owner.output_of({"run", "--", "echo", "back"}) == "back");
}

TEST_CASE_METHOD(Lab, "a group gives its workers tags and limits, within their owners'") {
  const Installation& pc = add_worker("lab-1", "4");
  add_worker("office");
  pc.output_of({"prefs", "cores", "3"});
  const auto slots_become = [&](const std::string& slots) {
    return eventually([&] { return worker_record(owner, "lab-1").at("slots") == slots; });
  };
  owner.output_of({"config", "set", "lab", "--on", "lab-*", "--tag", "gpu", "cores=2"});
  CHECK(slots_become("2"));
  CHECK(owner.output_of({"run", "--tag", "gpu", "--", "echo", "tagged"}) == "tagged");
  CHECK(comes_to_say(pc, {"prefs"}, "group lab sets, within your own limits: tag gpu, cores 2"));
  CHECK_THAT(pc.output_of({"status", "--json"}), Contains("gpu"));
  CHECK(worker_record(owner, "office").count("tags/0") == 0);

  owner.output_of({"config", "set", "lab", "cores=64"});
  CHECK(slots_become("3"));
  check_error(owner.p2hp({"config", "set", "lab", "network=yes"}), 2, "only a PC's owner");
  check_error(owner.p2hp({"config", "set", "lba", "cores=1"}), 2, "there is no group lba");
  const std::time_t later = std::time(nullptr) + 3 * 24 * 3600;
  const Words days = {"sun", "mon", "tue", "wed", "thu", "fri", "sat"};
  owner.output_of({"config", "set", "lab", "hours=" + days[std::localtime(&later)->tm_wday]});
  CHECK(comes_to_say(pc, {"status"}, "the pool's owner lets tasks run here only in the hours"));
  owner.output_of({"config", "rm", "lab"});
  CHECK(slots_become("3"));
}

TEST_CASE_METHOD(Lab,
                 "jobs are held, reprioritised and charged, and a quota says what stops them") {
  const Installation& ann = pool.join("user", "ann");
  owner.output_of({"project", "genomes", "--add", "ann", "--shares", "3"});
  const std::string job = ann.output_of({"run", "--detach", "--project", "genomes", "--", "true"});
  ann.output_of({"hold", job});
  add_worker("pc");
  ann.output_of({"run", "--", "sleep", "0.1"});
  CHECK(job_record(ann, job).at("state") == "held");
  CHECK_THAT(ann.output_of({"why", job}), Contains("`p2hp release " + job + "`"));
  ann.output_of({"reprioritise", job, "-5"});
  CHECK(column(ann, {"queue"}, "priority") == Words{"-5"});
  ann.output_of({"release", job});
  ann.output_of({"wait", job});
  check_error(ann.p2hp({"hold", job}), 2, "has ended");
  CHECK(column(ann, {"usage", "--project", "genomes"}, "succeeded") == Words{"2"});

  owner.output_of({"user", "ann", "--core-hours", "0.0002"});  // 0.72 s
  const auto run = ann.start_p2hp({"run", "--array", "1-30", "--", "sleep", "0.06"});
  CHECK(eventually([&] { return contains(run->err(), "the user ann has used up its quota"); }));
  check_error(ann.p2hp({"run", "--", "true"}), 1, "`p2hp user ann --core-hours N`");
  CHECK(column(ann, {"accounts"}, "over_quota") == Words{"true", "false"});
  owner.output_of({"user", "ann", "--core-hours", "none"});
  CHECK(run->wait().status == 0);
}

TEST_CASE_METHOD(Lab, "the echo server answers its client, also after an outage, until it dies") {
  auto server = start_example("echo-server");
  CHECK(column(owner, {"services"}, "kind") ==
        Words{"datapool", "monitor", "dispatcher", "component"});
  const Installation& ann = pool.join("user", "ann");
  Process client(ann.command({built_program("example-echo-client")}));
  const std::string message = "<echo><pid id='" + std::to_string(client.id()) + "'/></echo>\n";
  CHECK(client.wait().out == message);
  check_error(ann.p2hp({"send", "echo", "shout"}), 2, R"(it takes "echo")");
  const Words from_folder = {"sh", "-c", R"("$0" send echo echo - < /)", built_program("p2hp")};
  check_error(run(ann.command(from_folder)), 1, "Is a directory");
  check_error(run(owner.command({built_program("example-echo-server")})), 1, "registered already");
  restart_server();
  CHECK(ann.output_of({"send", "echo", "echo", "again"}) == "again");
  server.reset();
  CHECK(comes_to_say(ann, {"events", "--kind", "service.lost"}, "owner/echo has disconnected"));
}

TEST_CASE_METHOD(Lab, "a command runs once for each job that ends, also while nobody listened") {
  add_worker("pc");
  const Words hook = {"hook.cursor", "sh", "-c", "echo \"$JOB_ID $JOB_OUTCOME $JOB_NAME\""};
  auto receiver = start_example("on-job-end", hook);
  owner.output_of({"run", "--name", "$(first)", "--", "true"});
  CHECK(eventually([&] { return receiver->out() == "1 done $(first)\n"; }));
  owner.p2hp({"send", "on-job-end", "anything"});  // is answered once the cursor has been saved
  receiver.reset();
  owner.p2hp({"run", "--retries", "0", "--name", "second", "--", "false"});
  receiver = start_example("on-job-end", hook);
  CHECK(eventually([&] { return receiver->out() == "2 failed second\n"; }));
}

TEST_CASE_METHOD(Lab,
                 "a component orders the jobs, and the built-in policy takes over without it") {
  const int ending = GENERATE(SIGKILL, SIGSTOP);
  const Words brief = {"--", "sleep", "0.06"};
  const std::string large =
      owner.output_of(Words{"run", "--detach", "--array", "1-900000"} + brief);
  const std::string small = owner.output_of(Words{"run", "--detach", "--array", "1-5000"} + brief);
  const auto scheduler = start_example("shortest-first");
  const auto order_becomes = [&](const Words& jobs) {
    return eventually([&] { return column(owner, {"queue"}, "id") == jobs; });
  };
  REQUIRE(order_becomes({small, large}));
  add_worker("pc");
  CHECK(eventually([&] { return std::stoi(job_record(owner, small).at("succeeded")) > 3; }));
  CHECK(job_record(owner, large).at("succeeded") == "0");
  scheduler->signal(ending);
  CHECK(order_becomes({large, small}));
  CHECK(eventually([&] { return job_record(owner, large).at("succeeded") != "0"; }));
}

TEST_CASE_METHOD(Lab, "a receiver of one's own publishes, calls, fails, hangs and stops") {
  ::setenv("P2HP_HOME", owner.home().c_str(), 1);
  EventReceiver receiver({.name = "mine", .lease = std::chrono::seconds(2)});
  std::promise<Event> heard;
  receiver.on("mine.*", [&](const Event& event) { heard.set_value(event); });
  receiver.handle("fail",
                  [](const Request&) -> std::string { throw std::runtime_error("no luck"); });
  receiver.handle("hang", [&](const Request&) {
    return comes_to_say(owner, {"events"}, "mine has let its lease expire") ? "lost" : "kept";
  });
  auto served = std::async(std::launch::async, [&] { return receiver.serve_forever(); });
  const std::shared_ptr<void> stopper(nullptr, [&](void*) { receiver.stop(); });
  const Control control = Control::connect();
  const auto is_listed = [&] { return contains(control.call("<GetServices/>"), "mine"); };

  REQUIRE(eventually(is_listed));
  CHECK_THROWS_WITH(control.send("mine", "hang"), Contains("has gone"));
  REQUIRE(eventually(is_listed));
  CHECK_THROWS_WITH(control.send("mine", "fail"), "mine: no luck");
  const std::uint64_t cursor =
      receiver.pool().publish({.kind = "mine.done", .details = {{"a", "b"}}});
  const Event event = heard.get_future().get();
  CHECK((event.cursor == cursor && event.details.at("a") == "b" && event.source == "owner"));
  receiver.stop();
  CHECK(served.get() == 0);
  CHECK(eventually([&] { return !is_listed(); }));
  ::unsetenv("P2HP_HOME");
}

}  // namespace
}  // namespace p2hp::test

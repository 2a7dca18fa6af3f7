#include <catch2/catch.hpp>

#include <nlohmann/json.hpp>

#include "tests/end_to_end/failover/sited_pool.hpp"
#include "tests/end_to_end/faults/held_tasks.hpp"
#include "tests/end_to_end/faults/stopwatch.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;

struct Scene : SitedPool {
  using SitedPool::SitedPool;

  /// Returns the name of its file in the stores.
  std::string put(const std::string& name, const std::string& content) const {
    write_file(lan.folder() / name, content);
    lan.user().output_of({"data", "put", name, name});
    return run(lan.user().command({"sha256sum", name})).out.substr(0, 64);
  }

  std::string get(const std::string& name) const {
    lan.user().output_of({"data", "get", name, "got", "--force"});
    std::string content = read_file(lan.folder() / "got");
    fs::remove(lan.folder() / "got");
    return content;
  }

  static fs::path path_of(const Host& site, const std::string& file) {
    return site.installation().home() / "datapool/blobs" / file;
  }

  long copies_of(const std::string& file) const {
    return std::ranges::count_if(sites, [&](Host* site) { return files_of(*site).contains(file); });
  }

  /// For a user who hears of nothing unless the test runs a command there.
  Installation home(const std::string& name) const { return {lan.folder() / name, lan.folder()}; }

  std::string address_of(const Host& site) const {
    const nlohmann::json now = report();
    for (const auto& each : now["sites"]) {
      if (each["name"] == name_of(site)) return each["addresses"][0];
    }
    throw Error(ErrorCode::not_found, "no such site: " + now.dump());
  }

  std::string status() const { return lan.user().output_of({"status"}); }
};

void check_refusal(const Finished& command, int status, const std::string& words) {
  CHECK(command.status == status);
  CHECK_THAT(command.err, Contains(words));
}

/// Lets the job end, with the result of each task's first run.
void check_outputs(HeldTasks& job) {
  const Finished finished = job.finish_all();
  CHECK(finished.status == 0);
  CHECK(finished.out == job.first_outputs());
}

TEST_CASE("sites join while a job runs, and keep, mend and collect every file", "[files]") {
  Scene pool(1);
  const Installation& owner = pool.lan.server().installation();
  pool.lan.add_worker("worker");
  const std::string content = random_bytes(20 << 20, 1);
  const std::string large = pool.put("large", content);
  const std::string small = pool.put("small", "a small file");
  HeldTasks job(pool.lan, 3);
  job.await_runs(1);
  CHECK_THAT(pool.status(), Contains("one site, server"));
  check_refusal(owner.p2hp({"sites", "remove", "server"}), 2, "only site");
  CHECK(read_file(owner.home() / "datapool/FORMAT") == "1\n");
  const std::string early_invitation = owner.output_of({"invite", "--role", "user", "--uses", "4"});
  const Installation idle = pool.home("idle");
  const Installation stranded = pool.home("stranded");
  const Installation curious = pool.home("curious");
  for (const Installation* user : {&idle, &stranded, &curious})
    user->output_of({"join", early_invitation, "--name", user->home().filename()});

  Host& second = pool.add_site();
  pool.await_health();
  CHECK(pool.copies_of(large) == 2);
  CHECK_THAT(pool.status(),
             Contains("the loss of no site") && Contains("stops while either is down"));
  Host& third = pool.add_site();
  pool.await_health();
  CHECK(pool.copies_of(large) + pool.copies_of(small) == 6);
  CHECK_THAT(pool.status(), Contains("the master is server") && Contains("the loss of 1 site"));
  check_outputs(job);
  CHECK(job.runs_seen() == 3);

  for (const Host* site : pool.sites)
    CHECK(read_file(site->installation().home() / "datapool/FORMAT") == "2\n");
  curious.output_of({"sites"});
  CHECK_THAT(read_file(curious.home() / "sites.json"), Contains("site3"));

  check_refusal(owner.p2hp({"revoke", "site2"}), 2, "p2hp sites remove site2");
  check_refusal(owner.p2hp({"sites", "remove", "worker"}), 2, "there is no site worker");
  check_refusal(pool.lan.user().p2hp({"sites", "remove", "site2"}), 1, "only the pool's owner");
  check_refusal(second.installation().p2hp({"leave"}), 2, "p2hp sites remove site2");
  check_refusal(second.installation().p2hp({"backup", "copy"}), 2, "`p2hp backup` on server");
  CHECK(fs::is_empty(pool.lan.folder() / "copy"));
  check_refusal(pool.home("deaf").p2hp({"join", owner.output_of({"invite", "--role", "datapool"}),
                                        "--listen", "none"}),
                2, "others must dial");
  check_refusal(pool.lan.user().p2hp({"join", owner.output_of({"invite", "--role", "datapool"})}),
                2, "a home of its own");
  write_file(pool.lan.folder() / "ask.json", R"({"GetSites": {"match": {"state": "replica"}}})");
  CHECK(nlohmann::json::parse(pool.lan.user().output_of({"call", "ask.json"}))["total"] == 2);

  // A reader never notices the master's damage.
  std::string damaged = content;
  damaged[1000] ^= 1;
  write_file(Scene::path_of(pool.lan.server(), large), damaged);
  fs::remove(Scene::path_of(pool.lan.server(), small));
  CHECK(pool.get("small") == "a small file");
  CHECK((pool.get("large") == content));

  // Nor does a backup.
  write_file(Scene::path_of(pool.lan.server(), large), damaged);
  fs::remove(Scene::path_of(pool.lan.server(), small));
  owner.output_of({"backup", "backup"});
  CHECK((read_file(pool.lan.folder() / "backup/blobs" / large) == content));
  CHECK(read_file(pool.lan.folder() / "backup/blobs" / small) == "a small file");
  const Installation restored = pool.home("restored");
  CHECK_THAT(restored.p2hp({"restore", "backup"}).err,
             Contains("two pools: site2, site3\n") && !Contains("(datapool)"));
  restored.output_of(
      {"up", "--detach", "--listen", std::string(Lan::test_address) + ":0", "--slots", "0"});
  restored.output_of({"down"});

  // Nobody reads a replica's.
  write_file(Scene::path_of(second, small), "a sMall file");
  fs::remove(Scene::path_of(third, small));
  write_file(Scene::path_of(third, large), "cut short");
  CHECK(in_time([&] {
    const auto holds = [](const Host& site, const std::string& file, const std::string& bytes) {
      return Scene::files_of(site).contains(file) && read_file(Scene::path_of(site, file)) == bytes;
    };
    return holds(second, small, "a small file") && holds(third, small, "a small file") &&
           holds(third, large, content);
  }));

  // One comes back at another address, and without its store.
  second.kill();
  fs::remove_all(second.installation().home() / "datapool");
  fs::remove(second.installation().home() / "sites.json");
  check_refusal(second.installation().p2hp({"up", "--detach"}), 1, "site2 has no store");
  second.installation().output_of({"sites", "find", pool.address_of(third)});
  second.start({"up", "--listen", "0.0.0.0:7500"});
  CHECK(in_time([&] { return pool.copies_of(large) == 3; }));
  pool.await_health();
  CHECK_THAT(read_file(pool.lan.user().home() / "sites.json"), Contains(":7500"));

  // The one that is away finds out later.
  third.kill();
  pool.lan.user().output_of({"data", "rm", "large"});
  CHECK(in_time([&] { return pool.copies_of(large) == 1; }));
  const std::string fresh = pool.put("fresh", "stored on a majority");
  CHECK(pool.copies_of(fresh) == 2);
  CHECK_THAT(pool.status(), Contains("unreachable") && Contains("the loss of no site"));

  // Whichever becomes the master, it serves the file.
  pool.lan.server().kill();
  third.launch();
  CHECK(pool.get("fresh") == "stored on a majority");
  CHECK(in_time([&] { return pool.copies_of(fresh) == 3 && pool.copies_of(large) == 0; }));

  // A user who knows only the machine that is down names another.
  const std::string address = pool.address_of(third);
  check_refusal(stranded.p2hp({"jobs"}), 1, "p2hp sites find HOST:PORT");
  check_refusal(stranded.p2hp({"sites", "find", "127.0.0.1"}), 2, "127.0.0.1");
  stranded.output_of({"sites", "find", address});
  stranded.output_of({"jobs"});

  // The first machine founds no second store, whatever it has lost.
  fs::remove_all(owner.home() / "datapool");
  fs::remove(owner.home() / "sites.json");
  check_refusal(owner.p2hp({"up", "--detach"}), 1, "server has no store");
  owner.output_of({"sites", "find", address});
  fs::copy(restored.home() / "datapool", owner.home() / "datapool", fs::copy_options::recursive);
  check_refusal(owner.p2hp({"up", "--detach"}), 2, "no copy of their store");
  fs::remove_all(owner.home() / "datapool");
  pool.lan.server().start();
  pool.await_health();

  // As a replica it leads those who know no other site to the master.
  REQUIRE(&pool.master() != &pool.lan.server());
  idle.output_of({"jobs"});
  CHECK_THAT(read_file(idle.home() / "sites.json"), Contains("site3"));
  pool.home("late").output_of({"join", early_invitation, "--name", "late"});
}

#ifndef P2HP_SANITIZED  // the sanitizers must be the first to intercept calls, as must libfaketime
TEST_CASE("the pool outlives its first machine, with jobs, invitations and renewals", "[master]") {
  const TemporaryFolder folder;
  write_file(folder / "offset", "+0");
  Scene pool(1, {"env", "LD_PRELOAD=/usr/$LIB/faketime/libfaketimeMT.so.1",
                 "FAKETIME_TIMESTAMP_FILE=" + (folder / "offset").string(),
                 "FAKETIME_DONT_FAKE_MONOTONIC=1"});
  Host& worker = pool.lan.add_worker("worker", 2);  // its invitation names the first machine alone
  pool.add_site();
  pool.add_site();
  pool.await_health();
  pool.put("kept", "from before");
  HeldTasks job(pool.lan, 6);
  job.finish(job.await_runs(2)[0]);
  REQUIRE(in_time([&] { return pool.lan.successes() == std::vector{1}; }));
  job.await_runs(2);

  Host& first = pool.lan.server();
  const Stopwatch watch;
  pool.lan.cut_off({&first});  // so nobody is told, as when it burns
  Scene::destroy(first);
  check_outputs(job);
  watch.report("the job ended");
  CHECK(job.runs_seen() == 6);
  CHECK(pool.get("kept") == "from before");
  pool.lan.user().output_of({"kv", "put", "colour", "blue"});
  CHECK(pool.lan.user().output_of({"run", "--", "p2hp", "kv", "get", "colour"}) == "blue");

  pool.lan.reconnect(first);
  pool.replace(first);
  pool.await_health();
  CHECK_THAT(pool.status(), Contains("site4") && Contains("the loss of 1 site"));

  const fs::path certificate = worker.installation().home() / "identity/worker.pem";
  const std::string earlier = read_file(certificate);
  worker.kill();
  for (Host* site : pool.sites) site->kill();
  write_file(folder / "offset", "+40d");
  for (Host* site : pool.sites) site->launch();
  worker.launch();
  CHECK(in_time([&] { return read_file(certificate) != earlier; }));
  CHECK(pool.lan.user().output_of({"run", "--", "echo", "renewed"}) == "renewed");

  // The master, too, can be removed.
  pool.await_health();
  Host& master = pool.master();
  master.installation().output_of({"sites", "remove", pool.name_of(master)});
  std::erase(pool.sites, &master);
  pool.await_health();
  CHECK(pool.lan.user().output_of({"run", "--", "echo", "two"}) == "two");
  CHECK_THAT(master.installation().output_of({"status"}), Contains("was removed from the pool"));
}

TEST_CASE("a master whose disk hangs is replaced, and comes back as a replica", "[disk]") {
  Scene pool(3, {"env", "LD_PRELOAD=" P2HP_SLOW_SYNC});
  pool.lan.add_worker("worker");
  pool.put("kept", "from before");
  HeldTasks job(pool.lan, 3);
  job.await_runs(1);
  Host& hung = pool.master();
  const fs::path mark = hung.installation().home() / "HUNG";
  write_file(mark, "");
  const Stopwatch watch;
  write_file(pool.lan.folder() / "file", "from meanwhile");
  const auto waiting = pool.lan.user().start_p2hp({"data", "put", "file", "waited"});
  pool.master(&hung);
  watch.report("another was the master");
  CHECK(hung.has_logged("disk does not answer"));
  CHECK(waiting->wait().status == 0);
  check_outputs(job);
  CHECK(job.runs_seen() == 3);
  CHECK_THAT(pool.status(), Contains("catching up") && Contains("the loss of no site"));

  fs::remove(mark);
  pool.await_health();
  Scene::destroy(pool.master(&hung));
  CHECK(pool.get("kept") == "from before");
  CHECK(pool.get("waited") == "from meanwhile");
}
#endif

TEST_CASE("without a majority writes are refused, tasks go on, and all resumes", "[majority]") {
  Scene pool(3);
  pool.lan.add_worker("worker");
  HeldTasks job(pool.lan, 3);
  const Run running = job.await_runs(1)[0];
  Host& last = pool.master();
  for (Host* site : pool.sites) {
    if (site != &last) site->kill();
  }
  write_file(pool.lan.folder() / "file", "too early");
  REQUIRE(in_time([&] { return pool.report()["master"] == ""; }));
  CHECK_THAT(pool.status(), Contains("no master") && Contains("reaches 1 of the 3"));
  const auto refused = pool.lan.user().start_p2hp({"data", "put", "file", "refused"});
  job.finish(running);
  CHECK(in_time([&] { return job.runs(), job.runs_seen() > 1; }));
  check_refusal(refused->wait(), 1, "until a majority of its sites can reach one another");
  CHECK(job.client().out().empty());

  Host& back = *pool.sites[pool.sites[0] == &last ? 1 : 0];
  back.launch();
  check_outputs(job);
  pool.put("kept", "on two sites");

  // The majority is lost for good.
  Scene::destroy(last);
  const Installation& left = back.installation();
  check_refusal(left.p2hp({"sites", "go-alone", "--force"}), 1, "p2hp down");
  back.stop();
  check_refusal(left.p2hp({"sites", "go-alone"}), 2, "--force");
  left.output_of({"sites", "go-alone", "--force"});
  CHECK(read_file(left.home() / "datapool/FORMAT") == "1\n");
  back.start();
  CHECK(pool.get("kept") == "on two sites");
  CHECK(pool.lan.user().output_of({"run", "--", "echo", "alone"}) == "alone");
  CHECK_THAT(pool.status(), Contains("one site"));
}

}  // namespace
}  // namespace p2hp::test

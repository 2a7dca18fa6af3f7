// PCs that the pool does not control: their owners come and go, and some of them lie.

#include <catch2/catch.hpp>

#include "monitor/inquiry.hpp"
#include "tests/simulation/stories.hpp"

namespace p2hp::simulation {
namespace {

using Obstacle = wire::Explanation::Obstacle;

void add_trusted(SimulatedPool& pool, const std::string& domain = "") {
  pool.add_worker("trusted", 1, domain, {wire::TRUSTED});
  pool.run_for(100ms);
}

std::ptrdiff_t lies_in(const JobStory& job) {
  return std::ranges::count_if(
      job.results, [](const wire::Result& result) { return result.output().starts_with("lie"); });
}

wire::Credit credit_of(SimulatedPool& pool, const std::string& volunteer) {
  const wire::Credits credits = pool.credits();
  const auto found = std::ranges::find(credits.volunteers(), volunteer, &wire::Credit::name);
  return found == credits.volunteers().end() ? wire::Credit() : *found;
}

bool has_only(const wire::Explanation& told, Obstacle::Kind kind) {
  return told.obstacles_size() == 1 && told.obstacles(0).kind() == kind;
}

// Owners.

TEST_CASE("a resting PC is not unfit, and its frozen task goes on when the owner leaves") {
  SimulatedPool pool({.workers = 1, .slots = 2});
  const JobStory& job = pool.submit({.tasks = 2, .task_time = 10s, .cores = 2});
  run_until_starts(pool, job, 1);
  pool.pcs().at("w1").owner_comes();
  pool.run_for(20s);
  const wire::Explanation told = why(pool, job);
  CHECK((told.resting_workers() == 1 && told.workers() == 0 && told.running() == 0));
  CHECK((told.obstacles().empty() && told.set_aside().empty()));
  JobStory& too_wide = pool.submit({.cores = 3});
  pool.run_for(100ms);
  CHECK(has_only(why(pool, too_wide), Obstacle::CORES));
  pool.cancel(too_wide);
  pool.pcs().at("w1").owner_leaves();
  pool.finish(21s);
  CHECK(job.runs.size() == 2);
}

TEST_CASE("tasks that are handed back use no retry, and their PC works again at once") {
  SimulatedPool pool({.workers = 1});
  const JobStory& job = pool.submit({.task_time = 10s});
  for (std::size_t visits = 1; visits <= 5; ++visits) {
    run_until_starts(pool, job, visits, 1s);
    pool.pcs().at("w1").owner_comes();
    pool.run_for(35s);
    pool.pcs().at("w1").owner_leaves();
  }
  pool.finish(11s);
}

TEST_CASE("a frozen task is copied to an idle PC, unless it will come back with a checkpoint") {
  const Duration checkpoint_every = GENERATE(Duration(), Duration(1min));
  SimulatedPool pool({});
  const JobStory& job = pool.submit({.task_time = 50s, .checkpoint_every = checkpoint_every});
  pool.run_for(20s);
  pool.pcs().at(job.runs.at(0).worker).owner_comes();
  run_until_starts(pool, job, 2, checkpoint_every == Duration() ? 1s : 31s);
  CHECK((job.runs[1].resumed_at > 19s) == (checkpoint_every > Duration()));
  pool.finish(51s);
}

TEST_CASE("a domain whose PCs all rest gives its tasks to another") {
  SimulatedPool pool({.dispatchers = 2, .workers = 0});
  staff_domains(pool, 2);
  const JobStory& job = pool.submit({.tasks = 16, .task_time = 3s});
  pool.run_for(1s);
  pool.pcs().at("w1").owner_comes();
  pool.finish(50s);
  CHECK(runs_on(job, "w2") == 16);
}

TEST_CASE("a job waits, and says why, until an owner allows its user or the network") {
  const bool network = GENERATE(false, true);
  SimulatedPool pool({});
  for (auto& [name, pc] : pool.pcs()) pc.allow({.users = {network ? "user" : "ann"}});
  pool.run_for(100ms);
  const JobStory& job = pool.submit({.tasks = 10, .network = network});
  pool.run_for(1min);
  CHECK(has_only(why(pool, job), network ? Obstacle::NETWORK : Obstacle::USER));
  pool.pcs().at("w2").allow({.network = true});
  pool.finish(3s);
  CHECK(runs_on(job, "w2") == 10);
}

TEST_CASE("a PC that refuses a job is kept from it, and the user is told its reason") {
  SimulatedPool pool({});
  for (auto& [name, pc] : pool.pcs()) pc.refuses = "job0";
  const JobStory& job = pool.submit({.tasks = 10});
  pool.run_for(5s);
  const wire::Explanation told = why(pool, job);
  REQUIRE((told.set_aside_size() == 2 && told.places() == 0));
  CHECK(told.set_aside(0).reason() == "it refuses the job: its signature is wrong");
  run_until_ends(pool, pool.submit({.tasks = 10}), 1s);
  pool.add_worker("w3", 1);
  pool.finish(3s);
  CHECK(runs_on(job, "w3") == 10);
}

TEST_CASE("the list of workers says for whom each works, and shows a user only their own jobs") {
  SimulatedPool pool({.workers = 0});
  pool.add_worker("w1", 2, "", {wire::INVITED, "lab"});
  pool.submit({.task_time = 1h, .user = "ann"});
  const JobStory& own = pool.submit({.task_time = 1h});
  pool.run_for(5s);
  const wire::WorkerList list = pool.ask_monitor("user", wrap(wire::ListWorkers())).worker_list();
  REQUIRE(list.workers_size() == 1);
  const wire::WorkerStatus& worker = list.workers(0);
  CHECK((worker.domain() == "d1" && worker.standing().volunteer() == "lab"));
  CHECK(!worker.duplicated());
  std::map<std::string, std::uint64_t> jobs;
  for (const wire::RunningTask& task : worker.heartbeat().tasks()) jobs[task.owner()] = task.job();
  CHECK(jobs == std::map<std::string, std::uint64_t>{{"user", number(own.id)}});
}

TEST_CASE("a name that is online in two domains is listed once, as duplicated") {
  struct Answer : Outbox {
    wire::Message message;
    LinkId dial(wire::Role, const Addresses&) override { return LinkId::none; }
    void close(LinkId, const std::optional<Error>&) override {}
    void note(const std::string&) override {}
    void send(LinkId, wire::Message&& sent) override { message = std::move(sent); }
  } answer;
  wire::Message request = wrap(wire::ListWorkers());
  monitor::Inquiry inquiry({}, {}, 1, monitor::begin_survey({{}, {}, {}}, request),
                           {{LinkId{1}, "d1"}, {LinkId{2}, "d2"}});
  for (const std::uint64_t domain : {1, 2}) {
    wire::WorkerList part;
    part.add_workers()->set_name("twin");
    part.mutable_workers(0)->set_domain("d" + std::to_string(domain));
    inquiry.add(LinkId{domain}, wrap(part));
  }
  REQUIRE(inquiry.answer_if_due({}, answer));
  REQUIRE(answer.message.worker_list().workers_size() == 1);
  CHECK(answer.message.worker_list().workers(0).duplicated());
}

TEST_CASE("an explanation counts the workers that are out of service in all domains") {
  wire::JobShares job;
  job.set_job(1);
  monitor::Backlog jobs;
  jobs.put(job);
  wire::Explain question;
  question.set_job(1);
  wire::Message request = wrap(question);
  const auto survey = monitor::begin_survey({{wire::OWNER, "owner"}, jobs, {}}, request);
  wire::Explanation part;
  part.set_withheld_workers(2);
  for (const char* domain : {"d1", "d2"}) survey->add(domain, wrap(part));
  CHECK(survey->answer(true).explanation().withheld_workers() == 4);
}

// K of N.

TEST_CASE("a checked task runs once for each of K volunteers, and each earns its credit") {
  const unsigned agree = GENERATE(2U, 3U);
  SimulatedPool pool({.workers = 3});
  const JobStory& job = pool.submit({.tasks = 30, .task_time = 1s, .agree = agree});
  pool.finish(agree * 11s + 2s);
  CHECK((job.runs.size() == 30 * agree && job.status.checked() == 30));
  CHECK(pool.credits().users(0).tasks() == 30 * agree);
}

TEST_CASE("with a fifth of the PCs lying every result is right, and just they are excluded") {
  SimulatedPool pool({.workers = 10});
  for (const char* liar : {"w1", "w7"}) pool.corrupt(liar);
  const JobStory& job = pool.submit({.tasks = 200, .task_time = 100ms, .agree = 2});
  pool.finish(20s);
  CHECK((job.status.succeeded() == 200 && lies_in(job) == 0));
  CHECK((pool.standing_of("w1").excluded() && pool.standing_of("w7").excluded()));
  CHECK(credit_of(pool, "w1").tasks() == 0);

  pool.machine("d1").kill();
  pool.machine("d1").start();
  const JobStory& later = pool.submit({.tasks = 100, .task_time = 1s});
  pool.finish();
  CHECK(runs_on(later, "w1") == 0);
}

TEST_CASE("a volunteer's PCs have one vote, so a job waits for another volunteer and says so") {
  SimulatedPool pool({.workers = 0});
  for (const char* name : {"a", "b", "c"}) pool.add_worker(name, 1, "", {wire::INVITED, "lab"});
  const JobStory& job = pool.submit({.tasks = 20, .agree = 2});
  pool.run_for(1min);
  const wire::Explanation told = why(pool, job);
  REQUIRE(has_only(told, Obstacle::VOLUNTEERS));
  CHECK((told.obstacles(0).wanted() == 2 && told.obstacles(0).most() == 1));
  run_until_ends(pool, pool.submit({.tasks = 20}), 1s);
  pool.add_worker("other", 1);
  pool.finish(3s);
  CHECK((runs_on(job, "other") == 20 && job.runs.size() == 40));
}

TEST_CASE("a checked job goes to the domain that can check it") {
  const bool validator = GENERATE(false, true);
  SimulatedPool pool({.dispatchers = 2, .workers = 0});
  staff_domains(pool, 2, 4);
  if (validator) pool.add_worker("w3", 4, "d1");
  add_trusted(pool, "d2");
  const JobStory& job =
      pool.submit({.tasks = 40, .task_time = 100ms, .agree = 2, .validator = validator});
  pool.run_for(1s);
  CHECK(why(pool, job).obstacles().empty());
  pool.finish(10s);
  CHECK(runs_on(job, "w1") == 0);
}

TEST_CASE("two volunteers who are never awake together still check each other") {
  SimulatedPool pool({});
  pool.pcs().at("w2").owner_comes();
  const JobStory& job = pool.submit({.tasks = 4, .task_time = 1s, .agree = 2});
  pool.run_for(1h);
  CHECK((job.results.empty() && why(pool, job).obstacles().empty()));
  pool.pcs().at("w1").owner_comes();
  pool.run_for(1min);
  pool.pcs().at("w2").owner_leaves();
  run_until_ends(pool, job, 6s);
  CHECK(job.runs.size() == 8);
}

TEST_CASE("results that never match fail as disputed, and nobody is blamed") {
  const auto [workers, most, runs] =
      GENERATE(table<unsigned, unsigned, unsigned>({{5, 3, 3}, {2, 0, 2}, {4, 0, 4}}));
  SimulatedPool pool({.workers = workers});
  const JobStory& job = pool.submit({.agree = 2, .most = most, .varies = true});
  pool.finish(12s);
  CHECK(job.results.at(0).cause() == wire::Result::DISPUTED);
  CHECK((job.runs.size() == runs && job.results.at(0).workers_size() == int(runs)));
  CHECK(pool.credits().volunteers().empty());
}

TEST_CASE("a failure is no vote, and one volunteer's does not fail a checked task") {
  SimulatedPool pool({.workers = 3});
  pool.pcs().at(GENERATE("w1", "w2", "w3")).fails_everything = true;
  const JobStory& job = pool.submit({.agree = 2});
  pool.finish(3s);
  CHECK(job.status.succeeded() == 1);
}

TEST_CASE("a provisional result holds no slot, and outlives its dispatcher") {
  SimulatedPool pool({});
  pool.pcs().at("w2").slowness = 10;
  const JobStory& job = pool.submit({.tasks = 6, .task_time = 1s, .agree = 2});
  pool.run_for(8s);
  const std::ptrdiff_t before = runs_on(job, "w1");
  CHECK((before >= 5 && job.results.empty()));
  pool.machine("d1").kill();
  pool.machine("d1").start();
  pool.finish(70s);
  CHECK(runs_on(job, "w1") == 6);
}

TEST_CASE("a job stops starting tasks while too many results wait for their checks") {
  SimulatedPool pool({.slots = 8});
  pool.pcs().at("w2").owner_comes();
  JobStory& job = pool.submit({.tasks = 1'000'000, .task_time = 10us, .agree = 2});
  pool.run_for(1s);
  pool.pcs().at("w2").owner_leaves();
  pool.run_until([&] { return !job.results.empty(); });
  pool.pcs().at("w2").owner_comes();
  pool.run_for(2s);
  CHECK(job.runs.size() - 2 * job.results.size() == Approx(70'000).margin(15'000));
  run_until_ends(pool, pool.submit({.tasks = 20}), 1s);
}

TEST_CASE("tiny tasks are checked in batches") {
  SimulatedPool pool({.workers = 3});
  pool.network().usual_delay = 5ms;
  pool.submit({.tasks = 20'000, .task_time = 10us, .agree = 2});
  pool.finish(2s);
}

TEST_CASE("a checked task does not go on from another PC's checkpoint") {
  const Workload workload =
      GENERATE(Workload{.warm = true, .agree = 2}, Workload{.repeatable = true});
  SimulatedPool pool({.workers = 3});
  Workload saving = workload;
  saving.task_time = 20s;
  saving.checkpoint_every = 1s;
  const JobStory& job = pool.submit(saving);
  pool.run_for(10s);
  pool.machine(job.runs.at(0).worker).kill();
  pool.finish();
  REQUIRE(job.runs.size() == 3);
  CHECK((job.runs[1].resumed_at == 0s && job.runs[2].resumed_at == 0s));
}

// Validators.

TEST_CASE("a validator decides on a trusted worker, for which its job waits") {
  SimulatedPool pool({.workers = 4});
  pool.corrupt("w1");
  const JobStory& job = pool.submit({.tasks = 20, .agree = 2, .validator = true});
  pool.run_for(1min);
  CHECK(has_only(why(pool, job), Obstacle::TRUSTED_WORKER));
  add_trusted(pool);
  pool.finish(5s);
  CHECK((job.status.checked() == 20 && pool.standing_of("w1").excluded()));
  for (const auto& [name, pc] : pool.pcs()) CHECK((pc.validations >= 20) == (name == "trusted"));
}

TEST_CASE("a validator's own failure fails the task and blames nobody") {
  SimulatedPool pool({.workers = 5});
  add_trusted(pool);
  pool.pcs().at("trusted").validator_fails = true;
  const JobStory& job = pool.submit({.agree = 2, .validator = true});
  run_until_ends(pool, job, 2s);
  CHECK(job.results.at(0).failure() == "its validator failed: exit status 2");
  CHECK(job.runs.size() == 3);
  for (const auto& [name, pc] : pool.pcs()) CHECK(!pool.standing_of(name).excluded());
}

// Thinning and spot checks.

TEST_CASE("checks thin out as a PC earns trust, down to one in twenty") {
  const Workload workload =
      GENERATE(Workload{.agree = 2, .thinning = true}, Workload{.repeatable = true});
  SimulatedPool pool({});
  const auto checked_of = [&](std::uint64_t tasks) {
    Workload sized = workload;
    sized.tasks = tasks;
    const JobStory& job = pool.submit(sized);
    pool.finish();
    return job.status.checked();
  };
  CHECK(checked_of(10) == 10);
  CHECK(checked_of(200) == Approx(55).margin(25));
  checked_of(3000);
  CHECK(checked_of(4000) == Approx(200).margin(60));
}

TEST_CASE("only workers of an open invitation are spot-checked, and only on repeatable jobs") {
  const auto [trust, repeatable] = GENERATE(table<wire::Trust, bool>(
      {{wire::INVITED, true}, {wire::TRUSTED, true}, {wire::OPEN, false}}));
  SimulatedPool pool({.workers = 0});
  for (const char* name : {"a", "b"}) pool.add_worker(name, 1, "", {trust});
  const JobStory& job = pool.submit({.tasks = 20, .repeatable = repeatable});
  pool.finish();
  CHECK(job.runs.size() == 20);
}

TEST_CASE("a spot check prefers a trusted worker, whose result settles a mismatch") {
  SimulatedPool pool({.workers = 4});
  const JobStory& job = pool.submit({.task_time = 1s, .repeatable = true});
  run_until_starts(pool, job, 1);
  const std::string liar = job.runs[0].worker;
  pool.corrupt(liar);
  pool.add_worker("trusted", 1, "", {wire::TRUSTED, GENERATE_COPY(std::string(), liar)});
  pool.finish(3s);
  REQUIRE(job.runs.size() == 2);
  CHECK(job.runs[1].worker == "trusted");
  CHECK((lies_in(job) == 0 && pool.standing_of(liar).excluded()));
}

TEST_CASE("a result that nobody is there to spot-check is accepted") {
  SimulatedPool pool({});
  const JobStory& job = pool.submit({.task_time = 5s, .repeatable = true});
  run_until_starts(pool, job, 2);
  pool.machine(job.runs[1].worker).kill();
  pool.finish(12s);
  CHECK((job.status.succeeded() == 1 && job.status.checked() == 0));
  pool.submit({.tasks = 20, .repeatable = true});
  pool.finish(1s);
}

TEST_CASE("a PC that earns trust and then lies is caught, and its unchecked results are redone") {
  SimulatedPool pool({.workers = 3});
  const JobStory& first = pool.submit({.tasks = 600, .repeatable = true});
  pool.finish();
  pool.corrupt("w1");
  const JobStory& second = pool.submit({.tasks = 600, .repeatable = true});
  pool.finish();
  CHECK(pool.standing_of("w1").excluded());
  CHECK((pool.status_of(first).redone_after_delivery() > 0 && second.status.succeeded() == 600));
  CHECK(credit_of(pool, "w1").tasks() <= first.status.checked());
}

}  // namespace
}  // namespace p2hp::simulation

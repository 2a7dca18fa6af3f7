// One domain against scripted workers, for what a whole simulated pool cannot show.

#include "dispatcher/domain.hpp"

#include <catch2/catch.hpp>

#include <ctime>
#include <deque>

#include "dispatcher/policies/fit.hpp"
#include "dispatcher/policies/places.hpp"
#include "fdtp/schema/conversions.hpp"

namespace p2hp::dispatcher {
namespace {

class Bench : private Outbox {
 public:
  /// The tasks that have been assigned and not yet answered.
  std::deque<std::pair<LinkId, wire::Assign>> assigned;

  std::vector<wire::Result> recorded;

  void add_worker(std::uint64_t link, const std::string& tag = "", wire::Attach request = {}) {
    request.mutable_heartbeat()->set_slots(1);
    request.mutable_heartbeat()->mutable_software()->add_tags(tag);
    wire::Standing standing;
    standing.set_worker("w" + std::to_string(link));
    domain_.on_standing(standing, *this);
    domain_.attach({LinkId{link}, {wire::WORKER, standing.worker()}}, request, *this);
  }

  void add_job(std::uint64_t id, std::uint64_t tasks, const std::string& owner,
               const std::string& tag = "") {
    wire::JobDescription description;
    description.mutable_terms()->set_owner(owner);
    if (!tag.empty()) description.mutable_terms()->mutable_needs()->add_tags(tag);
    Job& job = roster_.edit(JobId{id});
    job.queue.grant({{0, tasks}});
    roster_.describe(job, description);
    places::count(roster_, job, *this);
  }

  void pass(Duration time) {
    roster_.now += time;
    domain_.advance(*this);
    if (!results_.can_commit()) return;
    results_.begin_commit(Epoch{1});
    for (const ResultLog::Entry& entry : results_.end_commit()) {
      roster_.edit(entry.job).queue.settle(entry.tasks);
      recorded.assign(entry.results.results().begin(), entry.results.results().end());
    }
  }

  void finish_oldest(Duration took) {
    const auto [worker, batch] = std::move(assigned.front());
    assigned.pop_front();
    wire::Report report;
    wire::JobResults& results = *report.add_finished();
    results.set_job(batch.job());
    for (const wire::Task& task : batch.tasks()) {
      wire::Result& result = *results.add_results();
      result.set_index(task.index());
      result.set_micros(microseconds_in(took));
    }
    domain_.on_report(worker, std::move(report), *this);
  }

  void tell_progress_of_oldest(Duration age, float progress) {
    const auto& [worker, batch] = assigned.front();
    wire::WorkerHeartbeat heartbeat;
    heartbeat.set_slots(1);
    heartbeat.set_held(1);
    wire::RunningTask& task = *heartbeat.add_tasks();
    task.set_job(batch.job());
    task.set_index(batch.tasks(0).index());
    task.set_millis(age / 1ms);
    task.set_progress(progress);
    domain_.on_heartbeat(worker, heartbeat);
  }

 private:
  LinkId dial(wire::Role, const Addresses&) override { return LinkId::none; }
  void close(LinkId, const std::optional<Error>&) override {}
  void note(const std::string&) override {}
  void send(LinkId link, wire::Message&& message) override {
    if (message.has_assign()) assigned.emplace_back(link, std::move(*message.mutable_assign()));
  }

  Roster roster_{1};
  ResultLog results_;
  Domain domain_{roster_, results_};
};

/// Half of the workers are busy, and the other half fit no job. As many jobs wait as there are tens
/// of workers, and as many again can run nowhere.
double seconds_for_reports(std::uint64_t workers) {
  Bench bench;
  for (std::uint64_t link = 1; link <= workers; ++link)
    bench.add_worker(link, link % 2 == 0 ? "able" : "");
  for (std::uint64_t job = 1; job <= workers / 5; ++job) {
    bench.add_job(job, 1'000'000, job % 4 == 0 ? "ann" : "bob",
                  job % 2 == 0 ? "able" : "unheard-of");
  }
  bench.pass(1s);
  REQUIRE(bench.assigned.size() == workers / 2);
  const std::clock_t start = std::clock();
  for (int reports = 0; reports < 30'000; ++reports) {
    bench.finish_oldest(1s);
    bench.pass(50us);
  }
  REQUIRE(bench.assigned.size() == workers / 2);
  return double(std::clock() - start) / CLOCKS_PER_SEC;
}

TEST_CASE("a report costs about as much among 10,000 workers and 2,000 jobs as among 20 and 4") {
  CHECK(seconds_for_reports(10'000) < 10 * seconds_for_reports(20));
}

TEST_CASE("a long task is copied when its progress stops, and not while it goes on") {
  Bench bench;
  for (const std::uint64_t link : {1, 2}) bench.add_worker(link);
  bench.add_job(1, 4, "ann");
  bench.pass(1ms);
  for (int brief = 0; brief < 3; ++brief) {
    bench.finish_oldest(1s);
    bench.pass(1s);
  }
  auto runs_after_a_minute = [&, age = Duration(1s), progress = 0.0F](float step) mutable {
    for (int beat = 0; beat < 30; ++beat) {
      bench.tell_progress_of_oldest(age, progress += step);
      bench.pass(heartbeat_interval);
      age += heartbeat_interval;
    }
    return bench.assigned.size();
  };
  CHECK(runs_after_a_minute(0.01F) == 1);
  CHECK(runs_after_a_minute(0) == 2);
}

TEST_CASE("a worker is believed only about its own tasks, and for as long as it has had them") {
  Bench bench;
  bench.add_worker(1);
  bench.add_job(1, 2, "ann");
  bench.pass(1s);
  const wire::Assign given = bench.assigned.at(0).second;
  bench.pass(3s);
  wire::Attach request;
  wire::Attach::Holding& held = *request.add_holdings();
  held.set_job(1);
  held.set_ticket(given.description().ticket());
  *held.mutable_tasks() = to_wire(RangeSet{{0, 2}});
  *held.add_warrants() = given.warrant();
  const auto claim = [&](std::uint64_t link, TaskIndex index) {
    bench.add_worker(link, "", request);
    bench.assigned = {{LinkId{link}, given}};
    bench.assigned.front().second.mutable_tasks(0)->set_index(index);
    bench.finish_oldest(1h);
    bench.pass({});
    return !bench.recorded.empty();
  };
  SECTION("not with another worker's ticket and warrant") {
    CHECK(!claim(2, 0));
  }
  SECTION("not for a task that its warrant does not name") {
    CHECK(!claim(1, 1));
  }
  SECTION("not with a warrant that it has dated back") {
    held.mutable_warrants(0)->mutable_seal()->replace(0, 8, 8, '\0');
    CHECK(!claim(1, 0));
  }
  SECTION("also after it has attached again") {
    REQUIRE(claim(1, 0));
    CHECK(bench.recorded[0].micros() == 3'000'000);
  }
}

TEST_CASE("a PC is judged by the memory that its owner offers") {
  wire::WorkerHeartbeat pc;
  pc.set_slots(4);
  pc.mutable_hardware()->set_memory_bytes(16'000);
  pc.mutable_hardware()->set_offered_memory_bytes(8'000);
  wire::JobTerms terms;
  terms.mutable_needs()->set_memory_bytes(4'000);
  CHECK((fit(terms, pc, true) == Fit::yes && width(terms.needs(), pc) == 2));
  terms.mutable_needs()->set_memory_bytes(9'000);
  CHECK(fit(terms, pc, true) == Fit::no);
}

TEST_CASE("results match whatever their standard error, times and order of files") {
  wire::Result one;
  for (const char* path : {"a", "b"}) one.add_files()->set_path(path);
  wire::Result other = one;
  other.mutable_files()->SwapElements(0, 1);
  other.set_error_tail("warning");
  other.set_micros(5);
  CHECK(digest_of(one) == digest_of(other));
  const int change = GENERATE(0, 1, 2, 3);
  if (change == 0) other.set_output("x");
  if (change == 1) other.mutable_large_output()->set_digest("x");
  if (change == 2) other.mutable_files(0)->mutable_blob()->set_digest("x");
  if (change == 3) other.add_puts()->set_path("x");
  CHECK(digest_of(one) != digest_of(other));
}

TEST_CASE("a majority that outvotes a trusted worker gets nobody blamed") {
  const bool is_trusted = GENERATE(false, true);
  Ballot ballot;
  for (const char* name : {"a", "b"}) ballot.add({name, name, false, Digest::of("x"), {}});
  ballot.add({"c", "c", is_trusted, Digest::of("y"), {}});
  ballot.add({"d", "d", false, Digest::of("z"), {}});
  wire::Checking rule;
  rule.set_agree(2);
  ballot.count(rule);
  CHECK(ballot.outcome().authors == std::vector<std::string>{"a", "b"});
  CHECK(ballot.outcome().liars.size() == (is_trusted ? 0 : 2));
}

}  // namespace
}  // namespace p2hp::dispatcher

// One domain against scripted workers, for what a whole simulated pool cannot show.

#include "dispatcher/domain.hpp"

#include <catch2/catch.hpp>

#include <ctime>
#include <deque>

#include "dispatcher/places.hpp"

namespace p2hp::dispatcher {
namespace {

class Bench : private Outbox {
 public:
  /// The tasks that have been assigned and not yet answered.
  std::deque<std::pair<LinkId, wire::Assign>> assigned;

  void add_worker(std::uint64_t link, const std::string& tag = "") {
    wire::Attach request;
    request.mutable_heartbeat()->set_slots(1);
    request.mutable_heartbeat()->mutable_software()->add_tags(tag);
    domain_.attach({LinkId{link}, {wire::WORKER, "w" + std::to_string(link)}}, request, *this);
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
    for (const ResultLog::Entry& entry : results_.end_commit())
      roster_.edit(entry.job).queue.settle(entry.tasks);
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

}  // namespace
}  // namespace p2hp::dispatcher

#include "tests/simulation/auditor.hpp"

#include "datapool/server/ledger/jobs/results.hpp"
#include "datapool/server/ledger/members/members.hpp"
#include "fdtp/schema/job_spec.hpp"
#include "tests/simulation/timeline.hpp"

namespace p2hp::simulation {
namespace {

void require(bool holds, const char* otherwise) {
  if (!holds) throw Violation(otherwise);
}

/// 0 for a request that needs none.
std::uint64_t epoch_in(const wire::Message& request) {
  return request.commit().epoch() | request.claim().epoch() | request.release().epoch();
}

std::uint64_t lease_in(const wire::Message& request) {
  return request.enrol().lease() | request.fence().lease() | request.make_grants().lease();
}

bool is_lie(const wire::Result& result) {
  return result.failure().empty() && result.output().starts_with("lie ");
}

void check_outcome(const Workload& workload, const wire::Result& result) {
  if (result.cause() == wire::Result::EXPIRED) {
    const bool is_dated =
        workload.by > Duration() || Workload::is_hit(workload.due_every, result.index());
    return require(workload.hard && is_dated, "a task expired that has no hard deadline");
  }
  // A broken PC is believed while it is the only one in its domain.
  const bool doomed = Workload::is_hit(workload.doomed_every, result.index()) ||
                      result.failure() == "this PC is broken";
  require(result.failure().empty() != doomed, "a task failed that was not at fault");
  require(!doomed || result.tries() > workload.retries, "a task failed with retries left");
  require(!doomed || !result.workers().empty(), "a failure does not say where it happened");
}

std::vector<wire::Result> all_results(datapool::Books& books, const datapool::JobBook& job) {
  std::vector<wire::Result> results;
  while (results.size() < results_recorded(job.status())) {
    const wire::ResultPage page = datapool::results::read(books, job, results.size());
    require(page.results_size() > 0, "results are counted that are not stored");
    results.insert(results.end(), page.results().begin(), page.results().end());
  }
  return results;
}

/// All that stand, and the lies among them.
std::pair<RangeSet, RangeSet> recorded_successes(datapool::Books& books, JobId job) {
  RangeSet successes;
  RangeSet lies;
  for (const wire::Result& result : all_results(books, *datapool::JobBook::find(books, job))) {
    if (!result.superseded() && result.failure().empty()) successes.add(result.index());
    if (is_lie(result)) lies.add(result.index());
  }
  return {successes, lies};
}

void check_credit(const wire::Credits& credits,
                  std::map<std::string, std::pair<std::uint64_t, std::uint64_t>> due) {
  std::uint64_t balance = 0;
  for (const wire::Credit& volunteer : credits.volunteers()) {
    for (const wire::Credit& worker : volunteer.workers()) {
      const auto [least, most] = std::exchange(due[worker.name()], {});
      require(worker.tasks() >= least, "accepted work earned no credit");
      require(worker.tasks() <= most, "credit was given for work that was not accepted");
      balance += worker.tasks();
    }
  }
  for (const auto& [worker, bounds] : due)
    require(bounds.first == 0, "accepted work earned no credit");
  for (const wire::Credit& user : credits.users()) balance -= user.tasks();
  require(balance == 0, "the users' credit is not the volunteers'");
}

}  // namespace

class Auditor::Watched : public Core, private Outbox {
 public:
  Watched(Auditor& auditor, std::shared_ptr<Core> ledger)
      : auditor_(auditor), ledger_(std::move(ledger)) {}

  void on_message(Instant now, const Link& from, wire::Message&& message, Outbox& out) override {
    auditor_.on_request(from, message);
    ledger_->on_message(now, from, std::move(message), through(out));
  }
  void on_link_lost(Instant now, LinkId link, const Error& why, Outbox& out) override {
    ledger_->on_link_lost(now, link, why, through(out));
  }
  Instant advance(Instant now, Outbox& out) override { return ledger_->advance(now, through(out)); }

 private:
  Outbox& through(Outbox& out) {
    out_ = &out;
    return *this;
  }
  LinkId dial(wire::Role role, const Addresses& addresses) override {
    return out_->dial(role, addresses);
  }
  void close(LinkId link, const std::optional<Error>& reason) override {
    out_->close(link, reason);
  }
  void note(const std::string& text) override { out_->note(text); }
  void send(LinkId link, wire::Message&& message) override {
    auditor_.on_answer(link, message);
    out_->send(link, std::move(message));
  }

  Auditor& auditor_;
  std::shared_ptr<Core> ledger_;
  Outbox* out_ = nullptr;
};

std::shared_ptr<Core> Auditor::watch(std::shared_ptr<Core> ledger) {
  requests_.clear();
  return std::make_shared<Watched>(*this, std::move(ledger));
}

void Auditor::on_request(const Link& from, wire::Message& message) {
  if (epoch_in(message) == 0 && lease_in(message) == 0) return;
  requests_.try_emplace({from.id, message.call()}, Request{from.peer.name, message});
  note_offers(message.commit());
  if (forgives_stale_epochs && message.has_commit()) {
    message.mutable_commit()->set_epoch(epochs_[from.peer.name]);
  }
}

void Auditor::note_offers(const wire::Commit& commit) {
  for (const wire::JobResults& batch : commit.jobs()) {
    auto result = batch.results().begin();
    for (const wire::Authors& authors : batch.authors()) {
      const auto& names = authors.workers();
      Offer& offer = offers_[JobId{batch.job()}][{names.begin(), names.end()}];
      for (const auto end = result + authors.results(); result != end; ++result) {
        if (result->failure().empty()) offer.tasks.add(result->index());
        if (is_lie(*result)) offer.lies.add(result->index());
        require(!is_lie(*result) || names.size() == 1, "a lie passed its check");
        require(!result->failure().empty() || !names.empty(), "a success has no author");
      }
    }
    require(result == batch.results().end(), "a commit does not say who made its results");
  }
}

/// Answers leave in the order in which their requests were carried out.
void Auditor::on_answer(LinkId link, const wire::Message& answer) {
  if (answer.has_leadership()) lease_ = answer.leadership().lease();
  const auto asked = requests_.find({link, answer.call()});
  if (asked == requests_.end()) return;
  const auto& [sender, request] = asked->second;
  if (answer.has_failure()) {
    stale_writes_refused_ += from_wire(answer.failure()).code() == ErrorCode::stale ? 1 : 0;
    return;
  }
  if (const std::uint64_t lease = lease_in(request))
    require(lease == lease_, "a stale lease was accepted");
  if (const std::uint64_t epoch = epoch_in(request)) {
    require(epoch == epochs_[sender] && !fenced_.contains(epoch), "a stale epoch was accepted");
  }
  if (request.has_fence()) fenced_.insert(request.fence().epoch());
  if (answer.has_registered()) epochs_[request.enrol().dispatcher()] = answer.registered().epoch();

  for (const wire::JobResults& batch : request.commit().jobs()) {
    RangeSet tasks;
    for (const wire::Result& result : batch.results()) tasks.add(result.index());
    for (const wire::JobTasks& refused : answer.committed().refused()) {
      if (refused.job() == batch.job()) tasks.remove(from_wire(refused.tasks()));
    }
    committed_[JobId{batch.job()}].add(tasks);
  }
}

void Auditor::check_store(datapool::Books& books, const std::list<JobStory>& stories) const {
  require(books.pool().lease() >= lease_, "an acknowledged lease was lost");
  for (const auto& [dispatcher, epoch] : epochs_) {
    require(books.pool().last_epoch() >= epoch, "an acknowledged epoch was lost");
  }
  for (const JobStory& story : stories) {
    if (story.id != JobId{}) check_job(books, story);
  }
}

void Auditor::check_job(datapool::Books& books, const JobStory& story) const {
  std::optional<datapool::JobBook> job = datapool::JobBook::find(books, story.id);
  require(job && job->status().name() == story.name, "an acknowledged job was lost");
  require(job->status().tasks() >= story.tasks_acknowledged, "acknowledged tasks were lost");

  const std::vector<wire::Result> results = all_results(books, *job);
  require(results.size() >= story.results.size(), "an acknowledged result was lost");
  RangeSet recorded;
  RangeSet withdrawn;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (results[i].superseded()) {
      const bool may_be_redone = !liars.empty() && job->status().redone() > 0;
      require(may_be_redone || (story.workload.rounds > 0 &&
                                (i >= story.results.size() || story.results[i].superseded() ||
                                 !story.results[i].failure().empty())),
              "a result was withdrawn that should stand");
      withdrawn.add(results[i].index());
      continue;
    }
    require(!recorded.contains(results[i].index()), "a task has two results");
    recorded.add(results[i].index());
    require(i >= story.results.size() || results[i].output() == story.results[i].output(),
            "an acknowledged result was replaced");
    require(
        !results[i].has_large_output() || books.host.has_blob(from_wire(results[i].large_output())),
        "a result refers to a blob that is not there");
  }
  if (job->status().state() == wire::JobStatus::CANCELLED) return;
  if (const auto committed = committed_.find(story.id); committed != committed_.end()) {
    // What is committed to a job that has expired is not recorded, and runs again in its next
    // round.
    require((committed->second - recorded - withdrawn).empty() ||
                (story.workload.hard && story.workload.rounds > 0),
            "an acknowledged result was lost");
  }

  RangeSet placed = recorded;
  const auto place = [&](const RangeSet& tasks) {
    require((placed & tasks).empty(), "a task is in two places");
    placed.add(tasks);
  };
  place(from_wire(job->record().ungranted()));
  for (const auto& [dispatcher, count] : job->record().granted()) {
    require(job->grant_of(dispatcher).size() == count, "a grant is counted wrongly");
    place(job->grant_of(dispatcher));
  }
  require(placed == RangeSet{{0, job->status().tasks()}}, "a task is nowhere");
}

bool Auditor::was_run_by_liar(const JobStory& story, TaskIndex index) const {
  return std::ranges::any_of(
      story.runs, [&](const Run& run) { return run.index == index && liars.contains(run.worker); });
}

void Auditor::check_results(const JobStory& story) const {
  RangeSet seen;
  RangeSet standing;
  for (const wire::Result& result : story.results) {
    if (result.superseded()) continue;
    const TaskIndex index = result.index();
    require(index < story.workload.tasks && (!standing.contains(index) || result.replaces()),
            "the user read a task's result twice");
    seen.add(index);
    if (result.failure().empty() || story.workload.rounds == 0) standing.add(index);
    if (result.cause() == wire::Result::DISPUTED) {
      require(story.workload.varies || was_run_by_liar(story, index),
              "honest results are disputed");
      continue;
    }
    check_outcome(story.workload, result);
    if (result.output().starts_with("lie ")) {
      require(!is_lie(result) || story.workload.agree < 2 || story.workload.thinning,
              "a result was not checked");
      continue;
    }
    require(result.cause() == wire::Result::EXPIRED ||
                result.output().starts_with(story.input_of(index) + "="),
            "a result is that of another input");
  }
  const bool has_expired =
      story.workload.hard && story.status.ending() == wire::JobStatus::DEADLINE_PASSED;
  require(story.wants_cancel || has_expired || seen.size() == story.workload.tasks,
          "a task has no result");
  for (const Run& run : story.runs) {
    require(run.slots >= story.workload.cores, "a task had fewer slots than it needs");
  }
}

/// A task that was offered by different authors may count for any of them.
void Auditor::check_trust(datapool::Books& books, const std::list<JobStory>& stories,
                          const wire::Credits& credits) const {
  const auto is_excluded = [&](const std::string& worker) {
    return datapool::members::standing_of(books, worker).excluded();
  };
  for (const std::string& worker : books.records.names(datapool::Table::excluded))
    require(liars.contains(worker), "an honest PC was excluded");

  std::map<std::string, std::pair<std::uint64_t, std::uint64_t>> due;  // at least and at most
  for (const JobStory& story : stories) {
    const auto offers = offers_.find(story.id);
    if (offers == offers_.end()) continue;
    auto [successes, lies] = recorded_successes(books, story.id);
    std::map<std::string, RangeSet> offered;
    for (const auto& [authors, offer] : offers->second) {
      if (std::ranges::none_of(authors, is_excluded)) lies.remove(offer.lies);
      for (const std::string& worker : authors) offered[worker].add(offer.tasks & successes);
    }
    require(lies.empty(), "a lie stands though its PC was caught");
    for (auto& [worker, tasks] : offered) {
      due[worker].second += tasks.size();
      for (const auto& [authors, offer] : offers->second) {
        if (!authors.contains(worker)) tasks.remove(offer.tasks);
      }
      due[worker].first += tasks.size();
    }
  }
  check_credit(credits, std::move(due));
}

}  // namespace p2hp::simulation

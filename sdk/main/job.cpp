#include "datapool/client/job_calls.hpp"
#include "fdtp/schema/job_spec.hpp"
#include "sdk/main/job_file_writer.hpp"
#include "sdk/main/job_state.hpp"

namespace p2hp {
namespace {

namespace job_calls = datapool::job_calls;

JobStatus::State state_of(const wire::JobStatus& job) {
  if (job.state() == wire::JobStatus::OPEN) return JobStatus::State::open;
  if (job.state() == wire::JobStatus::CLOSED) return JobStatus::State::closed;
  if (job.state() == wire::JobStatus::FINISHED) return JobStatus::State::finished;
  if (job.ending() == wire::JobStatus::ENOUGH_RESULTS) return JobStatus::State::stopped;
  if (job.ending() == wire::JobStatus::DEADLINE_PASSED) return JobStatus::State::expired;
  return JobStatus::State::cancelled;
}

std::optional<Result> next_by(Job::State& job, Instant limit) {
  if (job.is_removed) return std::nullopt;
  try {
    return job.results.next(limit);
  } catch (const Error&) {
    if (!job.is_removed) throw;
    return std::nullopt;
  }
}

}  // namespace

Job::Job(std::unique_ptr<State> state) : state_(std::move(state)) {}
Job::Job(Job&&) noexcept = default;
Job& Job::operator=(Job&&) noexcept = default;
Job::~Job() = default;

std::uint64_t Job::id() const {
  return number(state_->id);
}

std::uint64_t Job::size() const {
  return state_->workpile.size();
}

std::uint64_t Job::position() const {
  return state_->results.position();
}

std::optional<std::uint64_t> Job::submit(std::string_view input, const SubtaskOptions& options) {
  return state_->workpile.submit(input, options);
}

std::optional<std::uint64_t> Job::apply(std::uint64_t count) {
  return state_->workpile.apply(count);
}

void Job::close() {
  state_->workpile.close();
}

std::optional<Result> Job::next() {
  return next_by(*state_, never);
}

std::optional<Result> Job::next(Seconds longest) {
  if (longest > Seconds(never - Clock::now()) / 2) return next();
  const Seconds wait = longest > Seconds::zero() ? longest : Seconds::zero();
  return next_by(*state_, Clock::now() + std::chrono::ceil<Duration>(wait));
}

bool Job::done() const {
  return state_->is_removed || state_->results.is_done();
}

JobStatus Job::status() const {
  const wire::JobStatus job = job_calls::status(*state_->session, state_->id);
  return {state_of(job),
          job.tasks(),
          job.succeeded(),
          job.failed(),
          job.checked(),
          job.redone(),
          job.redone_after_delivery(),
          {job.liars().begin(), job.liars().end()}};
}

Forecast Job::forecast() const {
  const wire::Explanation explanation = job_calls::explain(*state_->session, state_->id);
  const wire::JobStatus job = job_calls::status(*state_->session, state_->id);
  if (has_ended(job)) return {.remaining = Seconds::zero()};
  const std::scoped_lock lock(state_->pace_mutex);
  state_->pace.observe(Clock::now(), tasks_finished(job));
  const std::optional<datapool::Forecast> time =
      datapool::forecast(job, explanation, state_->pace.per_second(explanation.places()));
  return {.remaining = time ? std::optional(time->left) : std::nullopt,
          .at_least = time && time->at_least,
          .deadline_warning = datapool::deadline_warning(job, time).value_or(
              datapool::subtask_deadline_warning(job, explanation).value_or("")),
          .unmet_needs = datapool::unmet_needs(explanation).value_or(""),
          .resting_pcs = explanation.resting_workers()};
}

void Job::cancel() {
  state_->workpile.abandon();
  state_->end_unless_shared([this] { job_calls::cancel(*state_->session, state_->id); });
}

std::uint64_t Job::retry() {
  if (state_->hold) state_->hold->take();
  std::uint64_t subtasks = 0;
  state_->workpile.reopen([&] { subtasks = job_calls::retry(*state_->session, state_->id); });
  state_->results.start_over();
  return subtasks;
}

void Job::remove() {
  state_->is_removed = true;
  state_->workpile.abandon();
  state_->end_unless_shared([this] { job_calls::remove(*state_->session, state_->id); });
}

void Job::write_job_file(const fs::path& path) const {
  state_->workpile.flush();
  try {
    sdk::write_job_file(*state_->session, state_->id,
                        {state_->deadline, state_->workpile.has_only_applied()}, path);
  } catch (const fs::filesystem_error& error) {
    throw Error(ErrorCode::failed, error.what());
  }
}

}  // namespace p2hp

#include "worker/core/worker.hpp"

#include <algorithm>

#include "fdtp/schema/job_spec.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::worker {
namespace {

constexpr Duration rest_after_fault = 5s;

/// Results are normally acknowledged much sooner than this, and then never touch the disk.
constexpr Duration save_delay = 250ms;
constexpr Duration save_delay_per_mebibyte = 200ms;

}  // namespace

Worker::Worker(Pc& pc, const Options& options, const Spool& spool, std::uint64_t seed)
    : pc_(pc),
      random_(seed),
      link_(options.dispatcher, options.domain, random_()),
      slots_(options.slots),
      spool_has_results_(spool.jobs_size() > 0) {
  for (const Spool::Job& saved : spool.jobs()) jobs_.try_emplace(JobId{saved.job()}, saved);
}

void Worker::on_message(Instant now, const Link& from, wire::Message&& message, Outbox& out) {
  if (!link_.on_message(now, from.id, message, out)) return;
  switch (message.body_case()) {
    case wire::Message::kAttached:
      for (const std::uint64_t job : message.attached().ended_jobs()) end_job(JobId{job});
      return;
    case wire::Message::kAssign:
      return take(std::move(*message.mutable_assign()));
    case wire::Message::kRecall:
      owes_recall_answer_ = true;
      return give_back(message.recall().count());
    case wire::Message::kJobEnded:
      return end_job(JobId{message.job_ended().job()});
    case wire::Message::kSettled:
      for (const wire::JobTasks& settled : message.settled().jobs()) {
        const auto job = jobs_.find(JobId{settled.job()});
        if (job != jobs_.end()) job->second.settle(from_wire(settled.tasks()), pc_);
      }
      spool_is_stale_ = true;
      if (!spool_has_results_) next_save_ = never;
      return;
    default:
      throw unexpected(message);
  }
}

void Worker::on_link_lost(Instant now, LinkId link, const Error& why, Outbox& out) {
  link_.on_link_lost(now, link, why, out);
}

void Worker::take(wire::Assign&& assignment) {
  const JobId id{assignment.job()};
  if (assignment.has_description()) {
    check_job_spec(assignment.description().spec());
    const auto description =
        std::make_shared<const wire::JobDescription>(std::move(*assignment.mutable_description()));
    const Stay stay{random_() | 1};
    jobs_.try_emplace(id, stay, description).first->second.describe(description);
  }
  const auto job = jobs_.find(id);
  if (job == jobs_.end() || !job->second.description()->has_spec()) {
    throw Error(ErrorCode::protocol, "tasks came of a job that was not described");
  }
  job->second.add(std::move(assignment), ++last_order_);
}

void Worker::give_back(std::uint64_t count) {
  const auto last_order = [](const auto& job) { return job.second.last_order(); };
  while (count > 0 && !jobs_.empty()) {
    const std::uint64_t given =
        std::ranges::max_element(jobs_, {}, last_order)->second.give_back(count);
    if (given == 0) return;
    count -= given;
  }
}

void Worker::end_job(JobId job) {
  const auto ended = jobs_.extract(job);
  if (ended.empty()) return;
  const Stay stay = ended.mapped().stay();
  pc_.end(stay);
  spool_is_stale_ = true;
  for (Slot& slot : slots_) {
    if (slot.warm_for == stay) slot.warm_for = Stay::none;
  }
}

HeldJob* Worker::find(Stay stay) {
  const auto job =
      std::ranges::find(jobs_, stay, [](const auto& held) { return held.second.stay(); });
  return job == jobs_.end() ? nullptr : &job->second;
}

void Worker::complain(const std::string& text, Outbox& out) {
  if (std::exchange(last_complaint_, text) != text) out.note(text);
}

/// Only the troubled job's tasks go back, which tells the dispatcher what to keep away for a while.
void Worker::rest(Instant now, HeldJob& troubled, const std::string& why, Outbox& out) {
  troubled.give_back(UINT64_MAX);
  complain("takes no work for a while: " + why, out);
  resting_until_ = now + rest_after_fault;
  next_heartbeat_ = now;
}

void Worker::on_fetched(Instant now, Stay stay, const std::optional<Error>& failure, Outbox& out) {
  HeldJob* const job = find(stay);
  if (job == nullptr) return;
  if (failure) complain(std::string("cannot fetch a job's files: ") + failure->what(), out);
  if (!job->on_fetched(now, failure)) rest(now, *job, failure->what(), out);
}

void Worker::on_uploaded(Instant now, Stay stay, const std::optional<Error>& failure, Outbox& out) {
  HeldJob* const job = find(stay);
  if (job == nullptr) return;
  if (failure) complain(std::string("keeps an output for now: ") + failure->what(), out);
  job->on_uploaded(now, failure);
}

void Worker::on_progress(Instant now, std::size_t slot, Progress&& progress, Outbox& out) {
  slots_[slot].busy = !progress.slot_is_free;
  HeldJob* const job = find(progress.stay);
  if (job == nullptr) return;
  if (!progress.fault.empty()) rest(now, *job, progress.fault, out);
  job->on_progress(std::move(progress));
  spool_is_stale_ = true;
}

Instant Worker::advance(Instant now, Outbox& out) {
  if (link_.advance(now, out)) attach(now, out);
  if (resting_until_ && now >= *resting_until_) {
    resting_until_.reset();
    next_heartbeat_ = now;
  }
  Instant due = std::min(link_.due(), resting_until_.value_or(never));
  for (auto& [id, job] : jobs_) due = std::min(due, job.move_files(now, pc_));
  fill_slots();
  if (link_.is_attached()) {
    // The heartbeat goes first: a resting worker must not be sent what it has just returned.
    due = std::min(due, beat(now, out));
    report(out);
  }
  return std::min(due, save_if_unheard(now));
}

void Worker::attach(Instant now, Outbox& out) {
  wire::Attach request;
  for (auto& [id, job] : jobs_) *request.add_holdings() = job.reattach();
  *request.mutable_heartbeat() = heartbeat();
  link_.send(wrap(std::move(request)), out);
  next_heartbeat_ = now + heartbeat_interval;
  owes_recall_answer_ = false;
}

/// The oldest task goes first, into a slot that is warm for its job if there is one.
void Worker::fill_slots() {
  const auto age = [](const auto& job) { return job.second.next_order().value_or(UINT64_MAX); };
  while (!jobs_.empty()) {
    HeldJob& job = std::ranges::min_element(jobs_, {}, age)->second;
    const auto slot = std::ranges::min_element(slots_, {}, [&](const Slot& candidate) {
      return std::tuple(candidate.busy, candidate.warm_for != job.stay(),
                        candidate.warm_for != Stay::none);
    });
    if (!job.next_order() || slot == slots_.end() || slot->busy) return;
    *slot = {.busy = true, .warm_for = job.stay()};
    pc_.run(slot - slots_.begin(), job.stay(), job.description(), job.take_batch(slots_.size()));
  }
}

void Worker::report(Outbox& out) {
  wire::Report news;
  for (auto& [id, job] : jobs_) {
    while (job.report(news)) {
      if (news.ByteSizeLong() >= limits::batch_bytes)
        link_.send(wrap(std::exchange(news, {})), out);
    }
  }
  news.set_recall_answered(std::exchange(owes_recall_answer_, false));
  if (news.ByteSizeLong() > 0) link_.send(wrap(std::move(news)), out);
}

wire::WorkerHeartbeat Worker::heartbeat() {
  wire::WorkerHeartbeat heartbeat = pc_.describe();
  heartbeat.set_slots(resting_until_ ? 0 : slots_.size());
  heartbeat.set_running(std::ranges::count_if(slots_, &Slot::busy));
  for (const auto& [id, job] : jobs_) heartbeat.set_held(heartbeat.held() + job.unreported());
  return heartbeat;
}

Instant Worker::beat(Instant now, Outbox& out) {
  if (now < next_heartbeat_) return next_heartbeat_;
  link_.send(wrap(heartbeat()), out);
  return next_heartbeat_ = now + heartbeat_interval;
}

Spool Worker::spool() const {
  Spool spool;
  for (const auto& [id, job] : jobs_) {
    if (job.has_results()) *spool.add_jobs() = job.save();
  }
  return spool;
}

Instant Worker::save_if_unheard(Instant now) {
  const bool has_results =
      std::ranges::any_of(jobs_, [](const auto& job) { return job.second.has_results(); });
  if (!spool_is_stale_ || (!has_results && !spool_has_results_)) return next_save_ = never;
  if (next_save_ == never)
    next_save_ = now + save_delay + save_delay_per_mebibyte * spool_mebibytes_;
  if (now < next_save_) return next_save_;
  Spool saved = spool();
  spool_mebibytes_ = static_cast<int>(saved.ByteSizeLong() / limits::mebibyte);
  pc_.save(std::move(saved));
  spool_has_results_ = has_results;
  spool_is_stale_ = false;
  return next_save_ = never;
}

}  // namespace p2hp::worker

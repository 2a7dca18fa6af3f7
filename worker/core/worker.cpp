#include "worker/core/worker.hpp"

#include <algorithm>
#include <set>

#include "fdtp/schema/groups.hpp"
#include "fdtp/schema/groups.pb.h"
#include "fdtp/schema/job_spec.hpp"
#include "fdtp/schema/node_state.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::worker {
namespace {

constexpr Duration rest_after_fault = 5s;

/// In between, the link's own heartbeats show that it is there, at less cost to its dispatcher.
constexpr Duration idle_interval_in_crowd = 5 * heartbeat_interval;

/// Every heartbeat repeats these names.
constexpr std::size_t most_sought_bytes = 64 * limits::kibibyte;

/// No message is under way for so long.
constexpr std::int64_t clock_step_millis = silence_limit / 1ms;

bool holds_work(const std::map<JobId, HeldJob>& jobs) {
  return std::ranges::any_of(jobs, [](const auto& job) {
    return !job.second.unreported().empty() || job.second.has_results();
  });
}

}  // namespace

Worker::Worker(Pc& pc, const Options& options, const Spool& spool, std::uint64_t seed)
    : pc_(pc),
      random_(seed),
      link_(options.dispatcher, options.domain, random_()),
      slots_(pc, options.slots),
      spooler_(pc, jobs_, spool),
      ends_(options.ends) {
  for (const Spool::Job& saved : spool.jobs()) jobs_.try_emplace(JobId{saved.job()}, pc, saved);
}

void Worker::on_message(Instant now, const Link& from, wire::Message&& message, Outbox& out) {
  if (!link_.on_message(now, from.id, message, out)) return;
  switch (message.body_case()) {
    case wire::Message::kAttached:
      for (const std::uint64_t job : message.attached().ended_jobs()) end_job(JobId{job});
      return;
    case wire::Message::kAssign:
      return take(now, std::move(*message.mutable_assign()), out);
    case wire::Message::kStanding:
      return set_standing(now, message.standing(), out);
    case wire::Message::kPreempt:
      return preempt(message.preempt());
    case wire::Message::kLookFor:
      return look_for(message.look_for());
    case wire::Message::kPeek:
      if (peeks_.begin(message.peek(), message.call())) return;
      return link_.send(wrap(wire::Peeked(), message.call()), out);
    case wire::Message::kRecall:
      return recall(message.recall());
    case wire::Message::kJobEnded:
      return end_job(JobId{message.job_ended().job()});
    case wire::Message::kSettled:
      return settle(now, message.settled());
    default:
      if (gangs_.take_call(message)) return;
      if (!holds<wire::Signals>(message)) throw unexpected(message);
      return signal(std::move(message));
  }
}

void Worker::on_link_lost(Instant now, LinkId link, const Error& why, Outbox& out) {
  link_.on_link_lost(now, link, why, out);
}

void Worker::take(Instant now, wire::Assign&& assignment, Outbox& out) {
  const JobId id{assignment.job()};
  if (assignment.has_description()) {
    check_job_spec(assignment.description().spec());
    const auto description =
        std::make_shared<const wire::JobDescription>(std::move(*assignment.mutable_description()));
    const Stay stay{random_() | 1};
    jobs_.try_emplace(id, pc_, stay, description).first->second.describe(description);
  }
  const auto job = jobs_.find(id);
  if (job == jobs_.end() || !job->second.description()->has_spec()) {
    throw Error(ErrorCode::protocol, "tasks came of a job that was not described");
  }
  recalled_.erase(id);
  last_busy_ = now;
  set_clock(now, assignment.clock());
  const Rank rank{.ordinary = !assignment.urgent(), .arrival = ++last_arrival_};
  job->second.add(std::move(assignment), rank);
  const std::string objection = allowance_.objection_to(*job->second.description());
  if (!objection.empty()) refuse(job->second, objection, out);
}

void Worker::settle(Instant now, const wire::Settled& settled) {
  for (const wire::JobTasks& some : settled.jobs()) {
    const RangeSet tasks = from_wire(some.tasks());
    if (round_trip_.on_settled(now, some.job(), tasks)) next_heartbeat_ = now;
    if (const auto job = jobs_.find(JobId{some.job()}); job != jobs_.end())
      job->second.settle(tasks);
  }
  spooler_.on_settled();
}

void Worker::recall(const wire::Recall& request) {
  if (request.job() == 0) {
    owes_recall_answer_ = true;
    give_back(request.count());
  } else if (jobs_.contains(JobId{request.job()})) {
    recalled_.insert(JobId{request.job()});
  }
}

void Worker::set_standing(Instant now, const wire::Standing& standing, Outbox& out) {
  if (standing.excluded() != standing_.excluded()) {
    out.note(standing.excluded() ? "excluded from work: its results differed from other PCs'"
                                 : "readmitted to work");
  }
  const bool has_moved = standing.node().kind() != standing_.node().kind();
  if (has_moved) {
    out.note(is_withheld(standing.node())
                 ? "gets no work: " + printable(withheld_text(standing.node()))
                 : "is in service again");
  }
  // The PC hears of its groups when it describes itself.
  if (has_moved || standing.groups_size() + standing_.groups_size() > 0) next_heartbeat_ = now;
  standing_ = standing;
}

void Worker::allow(Instant now, Allowance allowance, Outbox& out) {
  if (allowance == allowance_) return;
  const bool made_way = makes_way();
  const bool narrows = allowance.slots < allowance_.slots || allowance.users != allowance_.users ||
                       allowance.network != allowance_.network;
  allowance_ = std::move(allowance);
  next_heartbeat_ = now;
  slots_.offer(allowance_.slots);
  if (makes_way() != made_way) {
    makes_way() ? slots_.freeze(now) : slots_.thaw(now);
    frozen_since_ = makes_way() ? now : never;
  }
  for (auto& [id, job] : jobs_) {
    const std::string objection = allowance_.objection_to(*job.description());
    if (!objection.empty() && !job.unreported().empty()) refuse(job, objection, out);
  }
  if (narrows) pc_.vacate();
}

void Worker::refuse(HeldJob& job, const std::string& reason, Outbox& out) {
  complain("refuses job " + std::to_string(job.description()->job()) + ": " + reason, out);
  job.refuse(reason);
  evict_all(job);
}

void Worker::evict(HeldJob& job, const RangeSet& tasks) {
  slots_.stop(job.stay(), job.preempt(tasks, Parting::with_checkpoint), Parting::with_checkpoint);
}

void Worker::evict_all(HeldJob& job) {
  evict(job, RangeSet(job.unreported()));  // a copy, since evicting changes the set
}

/// The dispatcher describes a job only once, so the description stays.
void Worker::shed_idle_jobs(Instant since) {
  std::vector<std::pair<JobId, Description>> idle;
  for (const auto& [id, job] : jobs_) {
    if (job.idle_since() <= since) idle.emplace_back(id, job.description());
  }
  for (const auto& [id, description] : idle) {
    end_job(id);
    jobs_.try_emplace(id, pc_, Stay{random_() | 1}, description);
  }
}

Instant Worker::idle_since() const {
  return holds_work(jobs_) ? never : last_busy_;
}

Rest Worker::rest() const {
  return makes_way() || !recovering_until_ ? allowance_.rest : wire::WorkerHeartbeat::FAULT;
}

std::vector<Worker::Running> Worker::running(Instant now) const {
  std::vector<Running> tasks;
  for (const SlotTable::Use* use : slots_.busy()) {
    const auto job = jobs_.find(JobId{use->job});
    if (job == jobs_.end()) continue;
    tasks.push_back({job->second.description(), use->index, use->width, slots_.time_of(*use, now),
                     slots_.slot_of(*use)});
  }
  return tasks;
}

/// A reading is late by the time that it travelled, so the one that is furthest ahead is the best.
void Worker::set_clock(Instant now, std::int64_t reading) {
  wire::Deadline bounded;
  bounded.set_due(reading);
  check_deadline(bounded);
  const std::int64_t lag = clock_.reading_at(now) - reading;
  if (last_arrival_ == 0 || lag < 0 || lag > clock_step_millis) clock_ = {now, reading};
}

void Worker::preempt(const wire::Preempt& request) {
  const RangeSet tasks = from_wire(request.tasks().tasks());
  const auto job = jobs_.find(JobId{request.tasks().job()});
  if (job == jobs_.end()) return not_held_.push_back(request.tasks());
  const Parting parting = request.discard() ? Parting::at_once : Parting::with_checkpoint;
  slots_.stop(job->second.stay(), job->second.preempt(tasks, parting), parting);
}

void Worker::signal(wire::Message&& notice) {
  const auto sent = unwrap<wire::Signals>(std::move(notice));
  if (sent.signals_size() > limits::group_signals ||
      !std::ranges::all_of(sent.signals(), is_signal))
    throw Error(ErrorCode::protocol, "a process group was sent signals that it cannot have");
  const auto entry = jobs_.find(JobId{sent.job()});
  if (entry == jobs_.end() || !entry->second.is_group()) return;
  HeldJob& job = entry->second;
  while (std::cmp_less(job.signals.size(), sent.signals_size()))
    slots_.signal(job.stay(), int(job.signals.emplace_back(sent.signals(int(job.signals.size())))));
  if (const int fatal = first_fatal(job.signals))
    job.fail_queued([=](TaskIndex index) { return killed_by(index, fatal); });
}

void Worker::look_for(const wire::LookFor& request) {
  std::vector<std::string> names(request.programs().begin(), request.programs().end());
  names.insert(names.end(), sought_programs_.begin(), sought_programs_.end());
  sought_programs_.clear();
  std::set<std::string_view> seen;
  std::size_t bytes = 0;
  for (const std::string& name : names) {
    if (name.empty() || name.size() > limits::name_bytes || !seen.insert(name).second) continue;
    if ((bytes += name.size()) > most_sought_bytes) break;
    sought_programs_.push_back(name);
  }
  pc_.look_for(sought_programs_);
}

void Worker::on_peeked(std::size_t slot, std::uint64_t call, wire::Peeked&& answer, Outbox& out) {
  if (gangs_.on_peeked(slot, call, answer)) return;
  if (peeks_.on_peeked(slot, call, answer) && link_.is_attached())
    link_.send(wrap(std::move(answer), call), out);
}

bool Worker::leave(Instant now) {
  leaving_ = true;
  next_heartbeat_ = now;
  for (auto& [id, job] : jobs_) {
    if (job.saves_checkpoints()) evict_all(job);
  }
  return !has_left();
}

bool Worker::has_left() const {
  return !link_.is_attached() ||
         std::ranges::none_of(jobs_, [](const auto& job) { return job.second.is_preempting(); });
}

void Worker::give_back(std::uint64_t count) {
  const auto last_rank = [](const auto& job) {
    return job.second.is_group() ? std::nullopt : job.second.queue().last_rank();
  };
  while (count > 0 && !jobs_.empty()) {
    HeldJob& last = std::ranges::max_element(jobs_, {}, last_rank)->second;
    const std::uint64_t given = last.is_group() ? 0 : last.give_back(count);
    if (given == 0) return;
    count -= given;
  }
}

void Worker::end_job(JobId job) {
  const auto ended = jobs_.extract(job);
  if (ended.empty()) return;
  recalled_.erase(job);
  const Stay stay = ended.mapped().stay();
  pc_.end(stay);
  spooler_.on_change();
  slots_.forget(stay);
  gangs_.forget(job);
}

HeldJob* Worker::find(Stay stay) {
  const auto job =
      std::ranges::find(jobs_, stay, [](const auto& held) { return held.second.stay(); });
  return job == jobs_.end() ? nullptr : &job->second;
}

void Worker::complain(const std::string& text, Outbox& out) {
  if (std::exchange(last_complaint_, text) != text) out.log(LogLevel::warning, text);
}

/// Only the troubled job's tasks go back, which tells the dispatcher what to keep away for a while.
void Worker::recover(Instant now, HeldJob& troubled, const std::string& why, Outbox& out) {
  troubled.give_back(UINT64_MAX);
  complain("takes no work for a while: " + why, out);
  recovering_until_ = now + rest_after_fault;
  next_heartbeat_ = now;
}

void Worker::on_fetched(Instant now, Stay stay, const std::optional<Error>& failure, Outbox& out) {
  HeldJob* const job = find(stay);
  if (job == nullptr) return;
  const bool worth_waiting = job->on_fetched(now, failure);
  if (!failure || makes_way()) return;
  complain(std::string("cannot fetch a job's files: ") + failure->what(), out);
  if (worth_waiting) return;
  if (!job->is_group()) return recover(now, *job, failure->what(), out);
  const std::string why = std::string(failure->what()).substr(0, limits::error_text / 2);
  job->fail_queued([&](TaskIndex index) { return not_started(index, why); });
}

void Worker::on_refused(Instant now, Stay stay, const std::string& reason, Outbox& out) {
  HeldJob* const job = find(stay);
  if (job == nullptr) return;
  refuse(*job, reason, out);
  job->on_refused(now);
}

void Worker::on_uploaded(Instant now, Stay stay, Cargo cargo, const std::optional<Error>& failure,
                         Outbox& out) {
  HeldJob* const job = find(stay);
  if (job == nullptr) return;
  const std::string trouble =
      cargo == Cargo::results ? "keeps an output for now: " : "cannot save a checkpoint: ";
  if (failure) complain(trouble + failure->what(), out);
  if (!failure && last_complaint_.starts_with(trouble)) last_complaint_.clear();
  job->on_uploaded(now, cargo, failure);
}

void Worker::on_progress(Instant now, std::size_t slot, Progress&& progress, Outbox& out) {
  if (slot == slots_.side()) side_.on_progress(now, progress);
  slots_.on_progress(slot, progress);
  HeldJob* const job = find(progress.stay);
  if (job == nullptr) return;
  if (!progress.fault.empty()) recover(now, *job, progress.fault, out);
  // A batch system that ends an allocation signals the tasks too. That is no failure of theirs, and
  // a script that has lost a child to it may yet exit with 0.
  if (leaving_ && ends_ != never) progress.results.clear();
  if (!progress.results.empty()) spooler_.on_change();
  job->on_progress(now, clock_.reading_at(now), std::move(progress), slots_[slot].rank.ordinary);
}

Instant Worker::advance(Instant now, Outbox& out) {
  if (holds_work(jobs_)) last_busy_ = now;
  if (link_.advance(now, out)) attach(now, out);
  if (recovering_until_ && now >= *recovering_until_) {
    recovering_until_.reset();
    next_heartbeat_ = now;
  }
  keep_to_allowance(now);
  Instant due = std::min({link_.due(), recovering_until_.value_or(never), work(now)});
  if (frozen_since_ != never) due = std::min(due, frozen_since_ + allowance_.hand_back);
  if (link_.is_attached()) {
    // The heartbeat goes first: a resting worker must not be sent what it has just returned.
    due = std::min(due, beat(now, out));
    for (wire::Message& news : gangs_.take_news()) link_.send(std::move(news), out);
    report(now, out);
  }
  return std::min(due, spooler_.advance(now));
}

void Worker::attach(Instant now, Outbox& out) {
  round_trip_ = {};
  wire::Attach request;
  for (auto& [id, job] : jobs_) {
    slots_.stop(job.stay(), job.drop_validations(), Parting::at_once);
    *request.add_holdings() = job.reattach();
  }
  *request.mutable_heartbeat() = heartbeat(now);
  link_.send(wrap(std::move(request)), out);
  next_heartbeat_ = now + heartbeat_interval;
  owes_recall_answer_ = false;
  peeks_.forget();
  not_held_.clear();
  recalled_.clear();
}

void Worker::keep_to_allowance(Instant now) {
  for (const JobId id : recalled_) jobs_.at(id).give_back_queued();
  for (const SlotTable::Use* use : slots_.surplus()) {
    HeldJob* const job = find(use->stay);
    if (job != nullptr && !job->is_preempted(use->index))
      evict(*job, {{use->index, use->index + 1}});
  }
  if (!makes_way() && slots_.size() > 0) return;
  for (auto& [id, job] : jobs_) {
    job.give_back_queued();
    if (job.is_gang() && frozen_since_ <= now - Gangs::longest_rest && !job.is_preempting())
      evict_all(job);
  }
  if (frozen_since_ == never || now < frozen_since_ + allowance_.hand_back) return;
  frozen_since_ = never;
  for (auto& [id, job] : jobs_) evict_all(job);
  pc_.vacate();
}

Instant Worker::work(Instant now) {
  const std::int64_t reading = clock_.reading_at(now);
  Instant due = never;
  for (auto& [id, job] : jobs_) due = std::min(due, job.advance(now, reading));
  if (!leaving_) starter_.start_tasks(now, reading);
  due = std::min(due, side_.advance(now));
  std::int64_t expiry = slots_.stop_expired(reading);
  for (const auto& [id, job] : jobs_) expiry = std::min(expiry, job.queue().next_expiry());
  return expiry == undated ? due : std::min(due, clock_.instant_of(expiry));
}

/// A frame holds less than a batch and then one result or checkpoint, which fits its limit.
void Worker::report(Instant now, Outbox& out) {
  wire::Report news;
  std::size_t bytes = 0;
  for (auto& [id, job] : jobs_) {
    for (job.report(news, bytes); bytes >= limits::batch_bytes; job.report(news, bytes)) {
      link_.send(wrap(std::exchange(news, {})), out);
      bytes = 0;
    }
  }
  for (wire::JobTasks& tasks : std::exchange(not_held_, {}))
    *news.add_returned() = std::move(tasks);
  news.set_recall_answered(std::exchange(owes_recall_answer_, false));
  round_trip_.on_report(now, news);
  if (bytes > 0 || news.ByteSizeLong() > 0) link_.send(wrap(std::move(news)), out);
}

wire::WorkerHeartbeat Worker::heartbeat(Instant now) {
  wire::WorkerHeartbeat heartbeat = pc_.describe();
  heartbeat.set_rest(rest());
  heartbeat.set_slots(rest() != wire::WorkerHeartbeat::NONE || leaving_ ? 0 : slots_.size());
  heartbeat.set_usual_slots(leaving_ ? 0 : slots_.size());
  heartbeat.set_running(slots_.in_use());
  heartbeat.set_round_trip_millis(round_trip_.millis());
  if (ends_ != never) heartbeat.set_millis_left(std::max(ends_ - now, Duration::zero()) / 1ms);
  slots_.list_long_tasks(now, heartbeat);
  for (const auto& [id, job] : jobs_)
    heartbeat.set_held(heartbeat.held() + job.unreported().size());
  return heartbeat;
}

Instant Worker::beat(Instant now, Outbox& out) {
  if (now < next_heartbeat_) return next_heartbeat_;
  link_.send(wrap(heartbeat(now)), out);
  const bool is_quiet = link_.is_in_crowd() && slots_.in_use() == 0;
  return next_heartbeat_ = now + (is_quiet ? idle_interval_in_crowd : heartbeat_interval);
}

}  // namespace p2hp::worker

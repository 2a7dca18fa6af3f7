#include "worker/shell/rounds.hpp"

#include <algorithm>

#include "worker/os/resources.hpp"
#include "worker/shell/status_file.hpp"

namespace p2hp::worker {
namespace {

/// How often the limits and the status file are seen to, with and without tasks.
constexpr Duration busy_round = 200ms;
constexpr Duration idle_round = 2s;

/// When disk is scarce, a job keeps its files here for so long after its last task.
constexpr Duration longest_idle_stay = 3s;

}  // namespace

void Rounds::start(bool always) {
  trim_at_ = Clock::now() + idle_round;
  watcher_.emplace(home_, always,
                   [this](const Wishes& wishes) { access_.tell([=, this] { heed(wishes); }); });
  heed(watcher_->first());
}

void Rounds::follow_groups() {
  const Groups& groups = parts_.core.standing().groups();
  if (!parts_.steward.take(groups)) return;
  watcher_->set_groups(groups);
  access_.tell([this] { make_round(); });
}

void Rounds::come_soon() {
  timer_.ring_by(Clock::now() + busy_round);
}

void Rounds::on_batch_started() {
  if (std::exchange(is_busy_, true)) return;
  watcher_->set_tasks_running(true);
  come_soon();
}

void Rounds::on_job_ended() {
  trim_at_ = Clock::now() + idle_round;
  timer_.ring_by(Clock::now());
}

void Rounds::heed(Wishes wishes) {
  if (wishes.preferences.problems != parts_.steward.preferences().problems) {
    for (const std::string& problem : wishes.preferences.problems) parts_.shell.note(problem);
  }
  if (!trouble_.empty()) wishes.verdict = {wire::WorkerHeartbeat::NO_SANDBOX, trouble_};
  parts_.steward.take(std::move(wishes));
  parts_.core.describe_again(Clock::now());
  make_round();
}

void Rounds::make_round() {
  Worker& core = parts_.core;
  Steward& steward = parts_.steward;
  Sharing& sharing = parts_.sharing;
  const Instant now = Clock::now();
  const Verdict verdict = steward.verdict();
  core.allow(now, steward.allowance(), parts_.shell);
  sharing.allow(verdict.rest == wire::WorkerHeartbeat::NONE && steward.preferences().peers);
  if (std::exchange(rest_, verdict.rest) != verdict.rest) {
    parts_.shell.note(verdict.why.empty() ? "takes work" : "takes no work: " + verdict.why);
  }
  const bool has_tasks = !core.running(now).empty();
  const bool clears = !has_tasks && std::ranges::any_of(parts_.slots, [](const auto& slot) {
    return slot && (slot->has_batch() || slot->is_closing());
  });
  is_busy_ = steward.share_out(parts_.slots, parts_.side_slot) || has_tasks || clears;
  if (sharing.has_become_idle() || is_busy_) trim_at_ = now + idle_round;
  if (now >= trim_at_) {
    trim_at_ = never;
    parts_.chores.add(return_free_memory);
  }
  watcher_->set_tasks_running(is_busy_);
  keep_to_disk_limit(now);
  if (auto status = bulletin_.news(now, core, sharing.describe(), verdict.why,
                                   parts_.network.refusal(), clears)) {
    parts_.inquiries.add_latest(
        "status", [this, status = std::move(*status)] { write_status(home_, status); });
  }
  parts_.shell.advance_soon();
  timer_.ring_by(now + (is_busy_ ? busy_round : idle_round));
}

void Rounds::keep_to_disk_limit(Instant now) {
  const DiskBudget::State disk = parts_.disk.state();
  if (disk.scarce) parts_.core.shed_idle_jobs(disk.is_overfull() ? now : now - longest_idle_stay);
  if (is_tidying_ || !parts_.disk.wants_tidying()) return;
  is_tidying_ = true;
  const auto tidy = [this] {
    parts_.disk.tidy();
    shrink_areas_if_overfull();
  };
  parts_.chores.add(tidy, [this] {
    is_tidying_ = false;
    come_soon();
  });
}

/// Areas that take more than the whole limit would keep the worker from ever working again.
void Rounds::shrink_areas_if_overfull() const {
  const DiskBudget::State disk = parts_.disk.state();
  if (!disk.is_overfull()) return;
  for (const std::string& user : parts_.areas.shrink_to(disk.limit)) {
    parts_.shell.note("empties the area of " + user + ", to keep to the disk limit");
    parts_.disk.note_release();
  }
}

}  // namespace p2hp::worker

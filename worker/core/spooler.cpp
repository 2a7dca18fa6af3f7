#include "worker/core/spooler.hpp"

#include <algorithm>

#include "fdtp/values/limits.hpp"

namespace p2hp::worker {
namespace {

/// Results are normally acknowledged much sooner than this, and then never touch the disk.
constexpr Duration save_delay = 250ms;
constexpr Duration save_delay_per_mebibyte = 200ms;

}  // namespace

void Spooler::on_settled() {
  is_stale_ = true;
  if (!has_saved_results_) next_save_ = never;
}

Spool Spooler::spool() const {
  Spool spool;
  for (const auto& [id, job] : jobs_) {
    if (job.has_results()) *spool.add_jobs() = job.save();
  }
  return spool;
}

Instant Spooler::advance(Instant now) {
  const bool has_results =
      std::ranges::any_of(jobs_, [](const auto& job) { return job.second.has_results(); });
  if (!is_stale_ || (!has_results && !has_saved_results_)) return next_save_ = never;
  if (next_save_ == never) next_save_ = now + save_delay + save_delay_per_mebibyte * mebibytes_;
  if (now < next_save_) return next_save_;
  Spool saved = spool();
  mebibytes_ = static_cast<int>(saved.ByteSizeLong() / limits::mebibyte);
  pc_.save(std::move(saved));
  has_saved_results_ = has_results;
  is_stale_ = false;
  return next_save_ = never;
}

}  // namespace p2hp::worker

#pragma once

#include <map>

#include "worker/core/held_job.hpp"

namespace p2hp::worker {

/// Decides when the results that nobody has acknowledged go to the disk.
class Spooler {
 public:
  /// `saved` is what the disk holds now.
  Spooler(Pc& pc, const std::map<JobId, HeldJob>& jobs, const Spool& saved)
      : pc_(pc), jobs_(jobs), has_saved_results_(saved.jobs_size() > 0) {}

  /// Results have come, or a job has gone.
  void on_change() { is_stale_ = true; }

  /// The dispatcher acknowledges results, so the wait begins anew unless some are on the disk.
  void on_settled();

  /// Saves if that is due, and says when it will be.
  Instant advance(Instant now);

  Spool spool() const;

 private:
  Pc& pc_;
  const std::map<JobId, HeldJob>& jobs_;
  bool has_saved_results_;
  bool is_stale_ = false;
  int mebibytes_ = 0;  // of the last save
  Instant next_save_ = never;
};

}  // namespace p2hp::worker

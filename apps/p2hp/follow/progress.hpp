#pragma once

#include "apps/p2hp/follow/chain.hpp"
#include "apps/p2hp/output/console.hpp"
#include "datapool/client/lookout.hpp"

namespace p2hp::cli {

/// How long one who shows progress may wait for something else.
inline constexpr Duration progress_interval = 100ms;

/// "ETA 14:05:33 (3 min 10 s left)"
std::string finish_text(const datapool::Forecast& forecast);

/// "task 7 on pc1, for 12 s, 40% done"
std::string running_text(const wire::JobStatus& step, const wire::RunningTask& task);

/// "5/10 done, 1 failed, 2 running, ETA ...", after the step's number if there are several.
std::string progress_text(const Chain& chain, const wire::JobStatus& step,
                          const datapool::Lookout& lookout);

/// The bar on a terminal. It does not show for a job that ends at once.
class ProgressBar {
 public:
  enum class Tasks { hidden, shown };

  explicit ProgressBar(Console& console, Tasks tasks = Tasks::hidden)
      : console_(console), tasks_(tasks) {}

  /// `step` may be older than what the lookout knows.
  void update(const Chain& chain, const wire::JobStatus& step, datapool::Lookout& lookout);

 private:
  Console& console_;
  Tasks tasks_;
  Instant next_update_ = Clock::now() + 400ms;
};

}  // namespace p2hp::cli

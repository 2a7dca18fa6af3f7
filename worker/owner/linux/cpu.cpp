#include "worker/owner/linux/cpu.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <sstream>
#include <thread>

#include "worker/os/resources.hpp"
#include "worker/owner/linux/system.hpp"

namespace p2hp::worker {
namespace {

constexpr std::size_t smoothed_intervals = 5;

}  // namespace

void CpuHistory::add(Instant now, const CpuTicks& ticks) {
  const std::optional<CpuTicks> last = std::exchange(last_, ticks);
  // Ours shrink when a process is reaped by nobody, or was missed; that interval says nothing.
  if (!last || ticks.all <= last->all || ticks.ours < last->ours) return;
  const std::int64_t others = (ticks.busy - last->busy) - (ticks.ours - last->ours);
  percents_.push_back(
      std::clamp(100.0 * double(others) / double(ticks.all - last->all), 0.0, 100.0));
  if (percents_.size() > smoothed_intervals) percents_.pop_front();

  std::vector<double> sorted(percents_.begin(), percents_.end());
  std::ranges::sort(sorted);
  std::erase_if(uses_, [&](const CpuUse& use) { return now - use.time > cpu_calm_time; });
  uses_.push_back({now, sorted[(sorted.size() - 1) / 2]});
}

CpuTicks CpuProbe::count() const {
  std::istringstream fields(first_line_of(table_));
  std::string label;
  std::array<std::int64_t, 8> times{};  // user, nice, system, idle, iowait, irq, softirq, steal
  fields >> label;
  for (std::int64_t& time : times) fields >> time;
  if (!fields || label != "cpu") {
    throw Error(ErrorCode::failed,
                "cannot read " + table_.native() + "; `p2hp prefs cpu 100` does without");
  }
  return {.all = std::reduce(times.begin(), times.end()),
          .busy = times[0] + times[1] + times[2],
          .ours = own_cpu_time() * ::sysconf(_SC_CLK_TCK) / 1s};
}

std::vector<CpuUse> CpuProbe::look() {
  history_.add(Clock::now(), count());
  if (history_.uses().empty()) {
    std::this_thread::sleep_for(400ms);
    history_.add(Clock::now(), count());
  }
  if (history_.uses().empty()) throw Error(ErrorCode::failed, table_.native() + " stands still");
  return history_.uses();
}

}  // namespace p2hp::worker

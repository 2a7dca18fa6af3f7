#include "apps/p2hp/commands/worker_words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

namespace p2hp::cli {
namespace {

std::string work_of(const wire::WorkerHeartbeat& heartbeat) {
  std::map<std::pair<std::uint64_t, std::string>, unsigned> counts;
  for (const wire::RunningTask& task : heartbeat.tasks()) ++counts[{task.job(), task.owner()}];
  std::vector<std::string> parts;
  for (const auto& [source, count] : counts) {
    const auto& [job, user] = source;
    parts.push_back(fmt::format("{} task{}{} for {}", count, count == 1 ? "" : "s",
                                job == 0 ? "" : fmt::format(" of job {}", job),
                                user.empty() ? "another user" : user));
  }
  return parts.empty() ? "running tasks" : fmt::format("running {}", fmt::join(parts, ", "));
}

std::string plain_activity_of(const wire::WorkerStatus& worker) {
  const wire::WorkerHeartbeat& heartbeat = worker.heartbeat();
  if (worker.standing().excluded()) {
    return "excluded for wrong results; `p2hp readmit " + worker.name() + "` lets it work again";
  }
  if (worker.domain().empty()) return "switched off, stopped or out of reach";
  if (heartbeat.rest() != wire::WorkerHeartbeat::NONE) {
    return std::string("resting: ") + rest_of(heartbeat).why;
  }
  if (heartbeat.running() > 0) return work_of(heartbeat);
  return heartbeat.slots() == 0 ? "offers no slot" : "waiting: there is no task for it";
}

}  // namespace

RestWords rest_of(const wire::WorkerHeartbeat& heartbeat) {
  using Heartbeat = wire::WorkerHeartbeat;
  switch (heartbeat.rest()) {
    case Heartbeat::NONE:
      return {"", ""};
    case Heartbeat::OWNER_ACTIVE:
      return {"owner_active", "its owner is using it"};
    case Heartbeat::PAUSED:
      return {"paused", "its owner has paused it"};
    case Heartbeat::ON_BATTERY:
      return {"on_battery", "it is on battery"};
    case Heartbeat::CPU_BUSY:
      return {"cpu_busy", "other programs are using its CPU"};
    case Heartbeat::OUT_OF_HOURS:
      return {"out_of_hours", "it is outside its owner's hours"};
    case Heartbeat::IDLENESS_UNKNOWN:
      return {"idleness_unknown", "it cannot tell whether it is in use; see `p2hp doctor` there"};
    case Heartbeat::NO_SANDBOX:
      return {"no_sandbox", "no sandbox works on it; see `p2hp doctor` there"};
    default:
      return {"fault", "it has a fault; see `p2hp status` there"};
  }
}

const char* trust_name(wire::Trust trust) {
  if (trust == wire::TRUSTED) return "trusted";
  return trust == wire::INVITED ? "invited" : "open";
}

unsigned usual_slots(const wire::WorkerHeartbeat& heartbeat) {
  return std::max(heartbeat.slots(), heartbeat.usual_slots());
}

std::string activity_of(const wire::WorkerStatus& worker) {
  return plain_activity_of(worker) + (worker.duplicated() ? "; two PCs use its identity" : "");
}

}  // namespace p2hp::cli

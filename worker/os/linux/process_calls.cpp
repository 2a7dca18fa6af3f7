#include <seccomp.h>
#include <sys/resource.h>
#include <unistd.h>

#include <climits>
#include <sstream>

#include "worker/os/linux/idle_priority.hpp"
#include "worker/os/linux/process_table.hpp"
#include "worker/os/linux/referred_call.hpp"

namespace p2hp::worker {
namespace {

/// Nothing if there is no such process or thread.
std::optional<pid_t> parent_of(pid_t process) {
  const std::string status = read_table(folder_of(process) + "stat");
  if (status.empty()) return std::nullopt;
  std::istringstream after_name(status.substr(status.rfind(')') + 1));
  char state = 0;
  pid_t parent = 0;
  after_name >> state >> parent;
  return parent;
}

/// The launcher adopts orphans, so a task's processes are exactly its descendants.
Ruling proceed_within_task(pid_t target) {
  if (target == 0) return {.proceed = true};  // the caller itself, or its own group
  std::optional<pid_t> ancestor = parent_of(target);
  if (!ancestor) return {.error = ESRCH};
  while (ancestor > 1 && ancestor != ::getpid()) ancestor = parent_of(*ancestor);
  if (ancestor != ::getpid()) return {.error = EPERM};
  return {.proceed = true};
}

/// A group bears the id of the process that founded it, and only its own task can join it.
Ruling judge_kill(pid_t target) {
  if (target == -1 || target == INT_MIN) return {.error = EPERM};
  return proceed_within_task(std::abs(target));
}

Ruling judge_priority(const ReferredCall& call, int single_process) {
  if (call.integer(0) != single_process) return {.error = EPERM};
  return proceed_within_task(call.integer(1));
}

}  // namespace

std::optional<Ruling> judge_process_call(const ReferredCall& call) {
  switch (call.number) {
    case SCMP_SYS(kill):
      return judge_kill(call.integer(0));
    case SCMP_SYS(tkill):
    case SCMP_SYS(tgkill):
    case SCMP_SYS(rt_sigqueueinfo):
    case SCMP_SYS(rt_tgsigqueueinfo):
    case SCMP_SYS(prlimit64):
    case SCMP_SYS(sched_setaffinity):
    case SCMP_SYS(sched_setattr):
    case SCMP_SYS(sched_setparam):
    case SCMP_SYS(sched_setscheduler):
      return proceed_within_task(call.integer(0));
    case SCMP_SYS(setpgid):
      return proceed_within_task(call.integer(1));
    case SCMP_SYS(setpriority):
      return judge_priority(call, PRIO_PROCESS);
    case SCMP_SYS(ioprio_set):
      return judge_priority(call, io_priority_of_process);
    default:
      return std::nullopt;
  }
}

}  // namespace p2hp::worker

#pragma once

#include <sys/types.h>

#include <optional>

namespace p2hp::worker {

struct Account {
  uid_t user = 0;
  gid_t group = 0;
};

bool started_by_root();

/// Whom tasks run as, seen from the PC: the worker's own user, or nobody if that is root.
Account task_account();

void switch_account(Account account);

/// Gives up every capability but `kept`. Tasks lose that one too when they start.
void drop_capabilities(std::optional<int> kept);

/// Lets tasks keep a capability that this thread holds.
void pass_capability_to_tasks(int capability);

/// Makes this process one that tasks cannot inspect, that passes no new privileges on, and that
/// gets `death_signal` when the thread that started it ends. A later change of account would undo
/// that.
void seal_launcher(int death_signal);

}  // namespace p2hp::worker

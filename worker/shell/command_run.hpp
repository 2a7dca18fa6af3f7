#pragma once

#include "worker/shell/task_setup.hpp"

namespace p2hp::worker {

/// Blocks. Runs one task of a command job, and reports its checkpoints meanwhile. It has no result
/// if the slot's orders stop it.
std::optional<wire::Result> run_command(const Bench& bench, const wire::JobDescription& job,
                                        const wire::Task& task);

/// The same for the job's validator, which finds the task's candidates in the folders "a" and "b".
/// Exit status 1 is no failure, and what it prints on standard output is dropped.
std::optional<wire::Result> run_validator(const Bench& bench, const wire::JobDescription& job,
                                          const wire::Task& task);

}  // namespace p2hp::worker

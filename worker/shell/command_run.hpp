#pragma once

#include "worker/shell/task_setup.hpp"

namespace p2hp::worker {

/// Blocks. Runs one task of a command job, and reports its checkpoints meanwhile. It has no result
/// if the slot's orders stop it.
std::optional<wire::Result> run_command(const Bench& bench, const wire::JobDescription& job,
                                        const wire::Task& task);

}  // namespace p2hp::worker

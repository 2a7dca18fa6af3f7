#pragma once

#include <optional>
#include <string>

#include "apps/p2hp/follow/chain.hpp"
#include "datapool/client/session.hpp"

/// The commands that follow a job. Each returns the exit status, or throws `Error`.
namespace p2hp::cli {

int wait_for(datapool::Session& session, Chain job, bool json);
int watch(datapool::Session& session, Chain job, bool json);

/// In a chain, `task` is one of the current step.
int why(datapool::Session& session, const Chain& job, std::optional<TaskIndex> task, bool json);

struct LogFlags {
  bool follow = false;
  bool json = false;
};

int logs(datapool::Session& session, const Chain& job, std::optional<TaskIndex> task,
         const LogFlags& flags);

}  // namespace p2hp::cli

#pragma once

#include "apps/p2hp/follow/outputs.hpp"

namespace p2hp::cli {

enum class Follower { submitter, onlooker };

/// From now on Ctrl-C, or a reader who leaves, ends the command with a line on what becomes of the
/// job and how to go on.
void explain_interruption(const datapool::Session& session, const wire::JobStatus& job,
                          Follower follower = Follower::submitter,
                          const Destination& destination = {});

}  // namespace p2hp::cli

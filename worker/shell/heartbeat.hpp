#pragma once

#include <string>

#include "fdtp/schema/members.pb.h"
#include "worker/os/resources.hpp"

namespace p2hp::worker {

/// The hardware and software resources that a heartbeat carries.
wire::WorkerHeartbeat describe_pc(const Equipment& equipment, const Headroom& headroom,
                                  const std::string& sandbox);

}  // namespace p2hp::worker

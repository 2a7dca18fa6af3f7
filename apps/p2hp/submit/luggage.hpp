#pragma once

#include "datapool/client/shipment.hpp"
#include "monitor/job_file/job_file.hpp"

namespace p2hp::cli {

/// Lists the files that every task of the step finds in its folder: its inputs, and its program
/// unless each worker has that itself or it is part of `spec.software`. Sets `spec.command[0]` to
/// where the task finds the program.
datapool::Shipment pack_luggage(const monitor::Step& step, const fs::path& base,
                                datapool::KnownBlobs& known, wire::JobSpec& spec);

}  // namespace p2hp::cli

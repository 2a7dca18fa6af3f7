#pragma once

#include "datapool/client/shipment.hpp"
#include "monitor/job_file/job_file.hpp"

namespace p2hp::cli {

/// Lists the files that every task of the step finds in its folder: its inputs, and its program
/// and its validator's unless each worker has those itself or they are part of `spec.software`.
/// Sets the first word of either command to where a task finds the program.
datapool::Shipment pack_luggage(const monitor::Step& step, const fs::path& base,
                                datapool::KnownBlobs& known, wire::JobSpec& spec);

}  // namespace p2hp::cli

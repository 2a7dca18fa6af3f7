#pragma once

#include <p2hp/job_options.hpp>

#include "datapool/client/shipment.hpp"
#include "fdtp/schema/jobs.pb.h"

/// From a main task's options to what travels. Each throws for an option that is out of range.
namespace p2hp::sdk {

/// All but the files and the deadline. The command's first word, the program, is left empty.
wire::JobSpec spec_of(const JobOptions& options);

/// `now` is a reading of the pool's clock.
wire::Deadline deadline_of(const Deadline& deadline, std::int64_t now);

void add_files(const InputFiles& files, datapool::Shipment& shipment);

}  // namespace p2hp::sdk

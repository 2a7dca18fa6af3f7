#pragma once

#include <functional>
#include <span>

#include "fdtp/schema/jobs.pb.h"
#include "worker/os/readable_folders.hpp"
#include "worker/os/sandbox.hpp"
#include "worker/owner/preferences.hpp"

namespace p2hp::worker {

/// Gives each blob its link, whose folder exists, as a file that all users can read and run.
/// Nothing writes to these.
using FetchSoftware = std::function<void(std::span<const WantedFile>)>;

/// Blocks. Makes a job's software ready for all its sandboxes on this PC; it costs nothing if there
/// is none. What the owner does not share is laid out in `folder`, which is made anew and which the
/// caller removes after the last sandbox. Throws if the job needs a folder that is not shared.
Software lay_out_software(const wire::JobSpec& spec, Isolation isolation,
                          const Preferences& preferences, const fs::path& folder,
                          const FetchSoftware& fetch);

}  // namespace p2hp::worker

#pragma once

#include "fdtp/schema/listing.hpp"
#include "worker/software/software.hpp"

namespace p2hp::worker {

/// Creates `folder.source` from a listing, so that it works at `folder.place` and with `all` the
/// job's folders where they are.
void lay_out_shipped(const Files& files, const ShownFolder& folder,
                     std::span<const ShownFolder> all, const FetchSoftware& fetch);

/// Whether a folder has an entry of this name. A link is not followed.
bool has_entry(const fs::path& folder, const char* name);

/// What marks a folder as a conda environment, or as a virtual one.
inline constexpr const char* conda_mark = "conda-meta";
inline constexpr const char* virtual_environment_mark = "pyvenv.cfg";

}  // namespace p2hp::worker

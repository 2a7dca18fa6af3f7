#pragma once

#include <sys/stat.h>

#include <map>

#include "worker/os/sandbox.hpp"

/// Finding the files that patterns name in a task's folder. No link is ever followed.
namespace p2hp::worker {

/// Tells one version of a file from another.
struct Stamp {
  explicit Stamp(const struct stat& status);
  bool operator==(const Stamp&) const = default;

  std::uint64_t inode;
  std::int64_t size;
  std::chrono::nanoseconds modified;  ///< Since 1970.
  bool executable;
};

/// By path in the task's folder.
using Stamps = std::map<std::string, Stamp>;

/// The files that a task was given, as they came.
struct Inputs {
  const Stamps& own;
  const Stamps& of_job;
};

struct Findings {
  Stamps files;  ///< Regular ones only.
  /// Why they cannot be taken, such as "are more than 10000 files". Then `files` is not all.
  std::string excess;
  /// For the first pattern without wildcards that names no file or folder of the task's own.
  std::string missing;
};

/// `settled` says that no process of the task is left, so that folders which it closed can be
/// opened. Otherwise they are passed over. Inputs that are as they came do not count.
Findings find_declared(const Descriptor& folder, const std::vector<std::string>& patterns,
                       Inputs inputs, bool settled);

/// Opens a file for reading if it is still as it was found.
Descriptor open_found(const Descriptor& folder, const std::string& path, const Stamp& stamp);

}  // namespace p2hp::worker

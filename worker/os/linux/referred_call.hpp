#pragma once

#include <sys/types.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <optional>
#include <string>
#include <system_error>

#include "worker/os/linux/task_folders.hpp"

namespace p2hp::worker {

/// A system call that waits for the broker. Its caller may change the memory behind it at any time,
/// so nothing read from there can be a reason to let through what Landlock would not check.
struct ReferredCall {
  pid_t caller = 0;
  int number = 0;
  std::array<std::uint64_t, 6> arguments{};

  int integer(std::size_t argument) const { return static_cast<int>(arguments.at(argument)); }

  /// Copies what an argument points to, as far as it can be read, and returns that size.
  std::size_t copy(std::size_t argument, void* target, std::size_t size) const;

  /// The path that an argument points to; nothing if it cannot be read.
  std::optional<std::string> path(std::size_t argument) const;
};

/// By default, the call returns 0.
struct Ruling {
  bool proceed = false;  ///< The kernel carries the call out as usual.
  int error = 0;         ///< The call fails with this.
  Descriptor file;       ///< The call returns this.
};

/// Passes the failure of a call made on a task's behalf to the task, by way of the broker.
inline int relayed(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

// Each returns nothing for a call of another kind.

/// Changes modes and times, of the task's own files only.
std::optional<Ruling> judge_attribute_call(const ReferredCall& call, const FolderPaths& folders);

/// Keeps the C library's semaphores and shared memory in the sandbox's folder instead of /dev/shm.
std::optional<Ruling> judge_shared_memory_call(const ReferredCall& call,
                                               const FolderPaths& folders);

/// Lets signals, limits and priorities reach the task's own processes only.
std::optional<Ruling> judge_process_call(const ReferredCall& call);

}  // namespace p2hp::worker

#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>
#include <vector>

/// What a launcher learns about its task's processes from /proc. Any of them may end meanwhile.
namespace p2hp::worker {

/// The launcher's descendants.
std::vector<pid_t> task_processes();

/// Their memory that no file backs, swap included. A page counts for each process that has it.
std::uint64_t memory_at_most(std::span<const pid_t> processes);

/// The same, but a page counts once. It takes time in proportion to the memory.
std::uint64_t memory_exactly(std::span<const pid_t> processes);

/// The disk space of files that they hold open and that have no name any more.
std::uint64_t nameless_file_bytes(std::span<const pid_t> processes);

/// The inode numbers of the files that they have open, or mapped, for writing.
std::vector<std::uint64_t> files_being_written(std::span<const pid_t> processes);

/// How many processes of this PC the kernel has killed for want of memory.
std::uint64_t kills_for_memory();

/// Keeps the task's processes stopped while it lives.
class Standstill {
 public:
  Standstill();
  Standstill(const Standstill&) = delete;
  Standstill& operator=(const Standstill&) = delete;
  ~Standstill();

  /// False if some did not stop in time.
  bool is_complete() const { return complete_; }

  /// For processes that are about to be killed.
  void leave_stopped() { stopped_.clear(); }

 private:
  std::vector<pid_t> stopped_;  ///< Not those that the task had stopped itself.
  bool complete_ = false;
};

}  // namespace p2hp::worker

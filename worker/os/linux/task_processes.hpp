#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>
#include <vector>

/// What a launcher learns about its task's processes from /proc. Any of them may end meanwhile.
namespace p2hp::worker {

/// What processes hold that no named file backs.
struct Footprint {
  std::uint64_t private_bytes = 0;  ///< Swap and page tables included.
  std::uint64_t shared_bytes = 0;   ///< Shared memory, as far as it is mapped.
  std::uint64_t threads = 0;
};

/// A page counts for each process that has it.
Footprint footprint_at_most(std::span<const pid_t> processes);

/// A page counts once. It takes time in proportion to the memory.
Footprint footprint_exactly(std::span<const pid_t> processes);

/// What processes hold by their descriptors alone.
struct OpenFiles {
  std::uint64_t disk_bytes = 0;    ///< Of files that have no name any more.
  std::uint64_t shared_bytes = 0;  ///< Of files from `memfd_create`.
  std::uint64_t buffer_bytes = 0;  ///< An estimate, for pipes and sockets.
};

OpenFiles open_files_of(std::span<const pid_t> processes);

/// The inode numbers of files, ascending.
std::vector<std::uint64_t> files_open_for_writing(std::span<const pid_t> processes);
std::vector<std::uint64_t> files_mapped_for_writing(std::span<const pid_t> processes);

/// How many processes of this PC the kernel has killed for want of memory.
std::uint64_t kills_for_memory();

}  // namespace p2hp::worker

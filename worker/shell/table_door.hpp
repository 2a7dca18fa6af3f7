#pragma once

#include <mutex>

#include "fdtp/posix/files.hpp"
#include "worker/core/pc.hpp"

namespace p2hp::worker {

class TableDesk;

/// A sandbox's way to the table, as its slot's thread has it: a folder of named pipes that the
/// event loop serves. A task that does not use it costs no system call.
class TableDoor {
 public:
  /// What the slot's thread and the event loop share.
  struct Shared {
    fs::path path;
    Description job;
    Descriptor folder{};
    Descriptor knocks{};
    Descriptor numbers{};

    std::mutex mutex{};  // for the rest
    std::optional<TaskIndex> present{};
    std::uint64_t taker = 0;  // of the present attempt, once it has used the table
    RangeSet kept{};          // its claims that count if it succeeds
    /// Says that the attempt of which the loop knows has ended, and whether its result names
    /// claims.
    std::optional<bool> ended_with_takes{};
    bool is_awaited = false;  // a batch of a later task waits for its turn
  };

  /// Makes the folder.
  TableDoor(TableDesk& desk, fs::path folder, Description job);
  TableDoor(const TableDoor&) = delete;
  ~TableDoor();

  const fs::path& folder() const { return shared_->path; }

  /// Ends the present attempt, if there is one, and begins one at the next task. What the attempt
  /// took is named in its result if that is a success, and otherwise comes back.
  void turn(wire::Result* result, std::optional<TaskIndex> next);

 private:
  TableDesk& desk_;
  std::shared_ptr<Shared> shared_;
};

/// Makes a named pipe that all users may open, and opens it so that nothing blocks.
Descriptor make_pipe(const Descriptor& folder, const std::string& name, int access);

}  // namespace p2hp::worker

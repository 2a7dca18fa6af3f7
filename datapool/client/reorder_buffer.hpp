#pragma once

#include <functional>
#include <map>
#include <variant>
#include <vector>

#include "fdtp/posix/files.hpp"
#include "fdtp/schema/jobs.pb.h"
#include "fdtp/values/ids.hpp"

namespace p2hp::datapool {

/// Turns results that come as they finish into results in task order. While an early task is slow,
/// the later ones wait in memory up to a bound and on disk past it.
class ReorderBuffer {
 public:
  /// `scratch` is called for a folder if the disk is needed.
  explicit ReorderBuffer(std::function<fs::path()> scratch, std::size_t memory_bytes = 32 << 20)
      : scratch_(std::move(scratch)), memory_left_(memory_bytes) {}

  /// A superseded result is dropped. One that a retry brought takes the place of its task's earlier
  /// one, or comes next if that has been taken.
  void add(wire::Result&& result);

  /// Forgets the task's result if that is waiting, and says whether it was.
  bool drop(TaskIndex index);

  /// Up to one batch of the results whose turn has come.
  std::vector<wire::Result> take();

  /// No more will be added, so the tasks that are missing no longer hold up the rest.
  void skip_gaps() { skips_gaps_ = true; }

 private:
  struct OnDisk {
    off_t offset;
    std::size_t size;
  };

  wire::Result read(const OnDisk& place) const;

  std::function<fs::path()> scratch_;
  std::size_t memory_left_;
  std::map<TaskIndex, std::variant<std::unique_ptr<wire::Result>, OnDisk>> waiting_;
  TaskIndex next_ = 0;
  bool skips_gaps_ = false;
  Descriptor file_;
  off_t file_size_ = 0;
};

}  // namespace p2hp::datapool

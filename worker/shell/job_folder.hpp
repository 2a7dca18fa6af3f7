#pragma once

#include <atomic>
#include <span>

#include "worker/core/pc.hpp"
#include "worker/shell/cache.hpp"

namespace p2hp::worker {

/// The files of one stay of a job: its shared files, and its tasks' large inputs and outputs.
/// Whoever works in it holds it, so it is removed only when the last of them is done.
class JobFolder {
 public:
  JobFolder(const fs::path& parent, Stay stay);
  ~JobFolder();

  static std::string name_for(Stay stay) { return std::to_string(number(stay)); }

  Stay stay() const { return stay_; }
  fs::path shared_files() const { return path_ / "files"; }
  fs::path input_of(TaskIndex index) const { return path_ / ("in-" + std::to_string(index)); }
  fs::path output_of(TaskIndex index) const { return path_ / ("out-" + std::to_string(index)); }

  /// Blocks. Lays out the job's files, the first time, and these inputs. One call at a time.
  void fill(const wire::JobDescription& job, std::span<const TaskBlob> inputs, Cache& cache,
            datapool::FileClient& datapool);

  /// Has the destructor remove it. Otherwise its outputs stay for the worker's next start.
  void end() { ended_ = true; }
  bool has_ended() const { return ended_; }

 private:
  Stay stay_;
  fs::path path_;
  bool laid_out_ = false;
  std::atomic<bool> ended_ = false;
};

}  // namespace p2hp::worker

#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "fdtp/schema/scheduling.pb.h"
#include "fdtp/values/digest.hpp"
#include "fdtp/values/range_set.hpp"
#include "worker/core/spool.pb.h"

namespace p2hp::worker {

/// One stay of a job on this worker. A job that ends here and comes again has another, so a late
/// event from the first cannot be taken for the second's.
enum class Stay : std::uint64_t { none = 0 };

using Description = std::shared_ptr<const wire::JobDescription>;

/// A task's large input or output.
struct TaskBlob {
  TaskIndex index;
  Blob blob;
};

/// What the worker's core asks of its PC. No call waits or calls back; the answers come later, as
/// the events that `Worker` declares.
class Pc {
 public:
  virtual ~Pc() = default;

  /// Hardware and software, as they are now.
  virtual wire::WorkerHeartbeat describe() = 0;

  /// Brings the job's files, unless they are here, and these inputs. -> `on_fetched`
  virtual void fetch(Stay stay, Description job, std::vector<TaskBlob> inputs) = 0;

  /// Runs the tasks one after another in a free slot. -> `on_progress`, perhaps several times
  virtual void run(std::size_t slot, Stay stay, Description job, std::vector<wire::Task> tasks) = 0;

  /// -> `on_uploaded`
  virtual void upload(Stay stay, Description job, std::vector<TaskBlob> outputs) = 0;

  /// The large outputs of these tasks are not needed any more.
  virtual void discard(Stay stay, RangeSet outputs) = 0;

  /// Ends the job's running tasks and removes its files. Their slots still report.
  virtual void end(Stay stay) = 0;

  /// Replaces what the next start of this worker is given.
  virtual void save(Spool spool) = 0;
};

/// What a slot has to tell of its batch.
struct Progress {
  Stay stay = Stay::none;
  std::vector<wire::Result> results{};
  std::vector<wire::Task> unstarted{};
  bool slot_is_free = true;
  /// Why the PC could not run them; no fault of the tasks.
  std::string fault{};
};

}  // namespace p2hp::worker

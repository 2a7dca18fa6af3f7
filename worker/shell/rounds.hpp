#pragma once

#include "fdtp/identity/home.hpp"
#include "worker/shell/areas.hpp"
#include "worker/shell/bulletin.hpp"
#include "worker/shell/chores.hpp"
#include "worker/shell/sharing.hpp"
#include "worker/shell/steward.hpp"

namespace p2hp::worker {

/// Holds a worker to what its PC's owner wants, and tells the owner how it stands. It makes a round
/// whenever those wishes change, and else by the clock. For the event loop.
class Rounds {
 public:
  struct Parts {
    Network& network;
    Shell& shell;
    Worker& core;
    Steward& steward;
    Sharing& sharing;
    const std::vector<std::unique_ptr<Slot>>& slots;
    std::size_t side_slot;
    DiskBudget& disk;
    Areas& areas;
    /// Both must have ended before it is destroyed.
    Chores& chores;
    Chores& inquiries;
  };

  /// `trouble` says why the PC has no sandbox, and is empty if it has one.
  Rounds(const Parts& parts, Home home, std::string trouble)
      : parts_(parts), home_(std::move(home)), trouble_(std::move(trouble)) {}

  /// Starts to watch the owner, and makes the first round. The calls below come between these two.
  void start(bool always);
  void stop() { watcher_.reset(); }

  /// Takes over what the pool's owner has set for this PC's groups, if the core has news of it.
  void follow_groups();

  /// For a change that the status file should show.
  void come_soon();

  void on_batch_started();
  void on_job_ended();

 private:
  void heed(Wishes wishes);
  void make_round();
  void keep_to_disk_limit(Instant now);
  void shrink_areas_if_overfull() const;

  Parts parts_;
  CoreAccess access_{parts_.network.loop(), parts_.shell};
  Home home_;
  std::string trouble_;
  Rest rest_ = wire::WorkerHeartbeat::NONE;  // as last logged
  Bulletin bulletin_;
  bool is_busy_ = false;
  bool is_tidying_ = false;
  Instant trim_at_ = never;  // once slots and jobs have let go of their memory
  EventLoop::Timer timer_{parts_.network.loop(), [this] { make_round(); }};
  std::optional<OwnerWatcher> watcher_;
};

}  // namespace p2hp::worker

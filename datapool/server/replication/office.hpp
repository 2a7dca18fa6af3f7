#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "datapool/server/replication/roll.hpp"
#include "datapool/server/store/store.hpp"
#include "fdtp/values/pool_clock.hpp"

namespace p2hp::replication {

class ReplicatedEnvironment;

/// This site is the master no longer. Whether its last commit holds is unknown.
class Deposed : public datapool::StoreFailure {
 public:
  Deposed() : StoreFailure("this site is not the master any more", false) {}
};

/// Where the site's thread, which wins the office of master, meets the writer's, which holds it.
///
/// A *term* is the time for which the site's environment stays open: as a replica, and perhaps as
/// the master at its end. Either thread may end it.
class Office {
 public:
  /// What the site's thread knows.
  struct Picture {
    Roll roll;
    Standing standing{};
    std::string master{};
    std::uint64_t settled = 0;  ///< where the master's log was a second ago
    std::uint64_t log_file_bytes = 0;
    std::optional<PoolClock> clock{};
  };

  /// `changed` is called from either thread when the master or the sites change, and must not call
  /// back.
  Office(const std::string& own, std::function<void(bool is_master)> changed);

  /// For any thread.
  datapool::SitesView view() const;
  Picture picture() const;
  /// Ends a master's term without waiting for its threads, which are stuck. Returns false if there
  /// was none to end.
  bool abandon();

  // For the site's thread.
  std::stop_source current_term() const;
  void show(Picture picture);
  void offer(ReplicatedEnvironment& environment);
  /// Calls `adopt`, which is to show them, if the writer has committed other rows.
  void take_rows(const std::function<void(Rows)>& adopt);
  std::optional<PoolClock> ledgers_clock() const;
  /// Returns once the writer has left.
  void end_term();

  // For the writer's thread. Those that wait throw `Deposed` when the term ends.
  /// Waits for one that has not been ended, or for `stop`.
  std::stop_source await_term(const std::stop_token& stop);
  /// The environment stays open until `leave`.
  ReplicatedEnvironment& await_offer(const std::stop_token& term);
  /// The ledger takes requests from now on.
  void open(const std::optional<PoolClock>& clock);
  void leave();
  /// Returns once a majority has synced the log that far, counting this site.
  void await_majority(std::uint64_t position, Instant limit, const std::stop_token& term);
  /// `wake` is to have the site's thread call `take_rows`.
  void hand_over(Rows rows, const std::function<void()>& wake, const std::stop_token& term);

 private:
  void announce();

  const std::function<void(bool)> changed_;
  mutable std::mutex mutex_;
  std::condition_variable_any moved_;
  std::stop_source term_;
  Picture picture_;
  ReplicatedEnvironment* offered_ = nullptr;
  bool is_held_ = false;
  bool is_open_ = false;
  bool is_abandoned_ = false;
  std::optional<Rows> new_rows_;
  std::optional<PoolClock> ledgers_clock_;
  std::string announced_;
};

}  // namespace p2hp::replication

#pragma once

#include <p2hp/error.hpp>

#include <deque>
#include <functional>
#include <optional>

#include "worker/core/task_terms.hpp"
#include "worker/core/transfer.hpp"

namespace p2hp::worker {

/// Places tasks among all that the worker has been given; the lower goes first.
struct Rank {
  bool ordinary = true;  ///< Not urgent.
  std::uint64_t arrival = 0;

  auto operator<=>(const Rank&) const = default;
};

/// One job's tasks that have not started, and the fetching of what they need. Urgent ones go
/// first, then those that are due soonest.
class TaskQueue {
 public:
  struct Queued {
    wire::Task task;
    Rank rank;
    std::int64_t due;
  };
  struct Fetched {
    RangeSet hopeless{};        ///< What they need is damaged or gone. They have left the queue.
    bool worth_waiting = true;  ///< Otherwise the others are better given back.
  };

  explicit TaskQueue(const Visit& visit) : visit_(visit), fetch_{Backoff(number(visit.stay))} {}

  void add(wire::Task&& task, Rank rank);
  /// For a task that comes back from a slot. It goes before its equals.
  void put_back(wire::Task&& task, bool ordinary);

  /// Starts a fetch if one is due, and says when the next one is.
  Instant fetch(Instant now);
  Fetched on_fetched(Instant now, const std::optional<Error>& failure);

  /// For a fetch that has brought nothing and is not to be repeated. Its tasks must have left.
  void on_refused(Instant now);
  bool is_fetching() const { return fetch_.under_way; }

  /// The next task that can run.
  const Queued* next() const { return ready_.empty() ? nullptr : &ready_.front(); }
  std::optional<Rank> last_rank() const;

  /// A few milliseconds of work, and no more than a share of the queue among so many slots.
  /// `task_micros` is 0 if it is not known.
  std::vector<wire::Task> take_batch(std::size_t slots, std::uint64_t task_micros,
                                     std::int64_t reading);

  /// Each removes the tasks that it returns.
  RangeSet drop_last(std::uint64_t count);
  RangeSet drop(const RangeSet& tasks);
  RangeSet drop_expired(std::int64_t reading);

  /// No task expires before this.
  std::int64_t next_expiry() const { return next_expiry_; }
  /// For when the job's own deadline may have changed.
  void review_expiries() { next_expiry_ = 0; }

 private:
  using Line = std::deque<Queued>;

  static void insert(Line& line, Queued&& queued);
  static void insert_before_equals(Line& line, Queued&& queued);
  Queued admit(wire::Task&& task, Rank rank);
  RangeSet drop_if(const std::function<bool(const wire::Task&)>& goes);
  void on_success(Line&& tasks);
  Fetched on_failure(Instant now, Line&& tasks, const Error& failure);

  const Visit& visit_;
  bool job_files_here_ = false;
  Line unfetched_;
  Line fetching_;
  Line ready_;
  Transfer fetch_;
  std::vector<Blob> orphans_;  // being fetched for tasks that have left
  std::size_t suspects_ = 0;   // so many go alone, because their fetch together failed
  std::int64_t next_expiry_ = undated;
};

}  // namespace p2hp::worker

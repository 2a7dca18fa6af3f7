#pragma once

#include <map>
#include <random>
#include <set>
#include <string>
#include <unordered_map>

#include "dispatcher/history/chronicle.hpp"
#include "dispatcher/worker.hpp"
#include "fdtp/messages/core.hpp"
#include "fdtp/values/pool_clock.hpp"

namespace p2hp::dispatcher {

/// A domain's jobs and workers, who holds what, and the indexes that let each policy look only at
/// what concerns it. It decides nothing: matching, preemption, copies and blame do.
class Roster {
 public:
  explicit Roster(std::uint64_t seed) : random(seed) {}

  Instant now{};
  std::mt19937_64 random;
  PoolClock clock;
  Shares shares;
  Locality locality;
  Chronicle chronicle;

  // Jobs.

  std::map<JobId, Job> jobs;
  std::set<JobId> changed;                     // are yet to be refreshed
  std::set<JobId> fresh;                       // may have work for workers that found none
  std::set<JobId> unread;                      // need their description or inputs
  std::set<JobId> owing;                       // the monitor wants tasks of them back
  std::set<JobId> groups;                      // are process groups
  std::set<std::pair<Instant, JobId>> alarms;  // when each must be refreshed at the latest
  std::map<JobId, RangeSet> unclaimed;         // tasks that workers have brought from elsewhere
  std::size_t input_bytes = 0;
  std::size_t ballot_bytes = 0;
  std::uint64_t places_version = 0;  // goes up with any job's `places`

  /// The job, which is added if it is new, for a change.
  Job& edit(JobId id);
  Job* find(JobId id);
  void describe(Job& job, wire::JobDescription description);
  void add_inputs(Job& job, wire::Inputs&& inputs);
  /// Brings the indexes up to date with the job.
  void refresh(Job& job);
  /// Tells the workers that hold it.
  void end_job(JobId id, Outbox& out);
  bool has_expired(const Job& job) const;

  // Workers.

  std::map<LinkId, Worker> workers;
  std::uint64_t slots = 0;
  std::uint64_t busy_slots = 0;
  std::uint64_t least_free_disk = UINT64_MAX;
  bool has_choosy_workers = false;
  std::set<Worker::Seat> by_pace;
  std::set<Worker::Seat> idle;      // have a free slot
  std::set<Worker::Seat> shallow;   // are busy, but will run dry soon
  std::set<LinkId> queueing;        // hold more tasks than they can run
  std::set<LinkId> woken;           // may take work that they did not before
  std::set<LinkId> withheld;        // are out of service
  std::map<LinkId, JobId> awaited;  // get no other job's tasks until this gang has its slots
  std::set<std::string> moved;      // have come or gone since the Datapool was last told
  std::unordered_map<std::string, Reputation> reputations;
  std::set<std::string> excluded;  // as their reputations say
  std::set<std::string> unread_standings;
  std::set<std::string> newly_excluded;  // still have their tasks and votes

  Worker& add_worker(const Link& link);
  /// Its tasks are ready again.
  void remove_worker(Worker& worker);
  Worker* find(const std::string& name);
  void set_heartbeat(Worker& worker, const wire::WorkerHeartbeat& heartbeat);
  void set_withheld(Worker& worker, bool is_withheld);
  /// Brings the sums and the indexes up to date with the worker.
  void tally(Worker& worker);
  /// The same, and it is offered work.
  void wake(Worker& worker);
  /// Charges the users for the worker's slots. While its next tasks are chosen, slots whose queues
  /// run low are open to all, and so count only as far as they are filled.
  enum class BriefTasks { fill_their_slots, count_by_depth };
  void count_use(Worker& worker, BriefTasks brief);

  // Both.

  bool has_shared_files(const Worker& worker, const Job& job) const;
  /// The pause that keeps the worker from the job, or null.
  const Pause* pause_of(const Worker& worker, JobId job) const;
  /// Whether the worker meets the job's needs and is not kept from it.
  bool suits(const Worker& worker, const Job& job) const;
  /// The same, and it can be given the job's tasks now.
  bool admits(const Worker& worker, const Job& job) const;

  Holding& hold(Worker& worker, Job& job);
  /// Urgent tasks go before what the worker has queued.
  void assign(Worker& worker, Job& job, const RangeSet& tasks, bool urgent, Outbox& out);
  /// The worker no longer holds the tasks. They are ready again unless they run elsewhere too.
  void release(Worker& worker, Holding& holding, const RangeSet& tasks);
  /// Has the worker end the tasks and give them back. Their slots count as free at once.
  void preempt(const Worker& worker, Holding& holding, const RangeSet& tasks, Outbox& out) const;
  /// Has the worker end tasks; with `discard`, without a last checkpoint.
  static void send_preempt(const Worker& worker, JobId job, const RangeSet& tasks, bool discard,
                           Outbox& out);
  static void send_settled(const Worker& worker, JobId job, const RangeSet& tasks, Outbox& out);
  static void send_recall(Worker& worker, std::uint64_t count, Outbox& out);
  void reserve(Worker& worker, Job& job, Instant until);
  void unreserve(Worker& worker);

 private:
  void prepare(Worker& worker, Holding& holding, wire::Task& task, bool is_new);
  void line_up(Job& job, bool waits);
  void set_alarm(Job& job, Instant alarm);
  void cancel_reservations(Job& job);
  void unseat(const Worker& worker);

  std::unordered_map<std::string, LinkId> links_by_name_;
};

}  // namespace p2hp::dispatcher

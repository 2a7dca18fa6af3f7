#pragma once

#include <map>
#include <optional>
#include <random>
#include <set>
#include <vector>

#include "worker/core/allowance.hpp"
#include "worker/core/dispatcher_link.hpp"
#include "worker/core/gangs.hpp"
#include "worker/core/held_job.hpp"
#include "worker/core/peeks.hpp"
#include "worker/core/round_trip.hpp"
#include "worker/core/side_slot.hpp"
#include "worker/core/spooler.hpp"
#include "worker/core/starter.hpp"

namespace p2hp::worker {

struct Options {
  std::size_t slots = 1;
  /// A dispatcher to try first: the one in the same process.
  std::optional<wire::Endpoint> dispatcher{};
  /// The domain that its invitation named.
  std::string domain{};
  /// When it will be stopped for good. It is given no task that would outlast that.
  Instant ends = never;
};

/// One PC's core. It takes the dispatcher's messages, the PC's events and the owner's allowance to
/// the jobs and slots that they concern, and tells the dispatcher what has come of them.
class Worker : public Core {
 public:
  /// `spool` is what it saved before its last stop.
  Worker(Pc& pc, const Options& options, const Spool& spool, std::uint64_t seed);

  void on_message(Instant now, const Link& from, wire::Message&& message, Outbox& out) override;
  void on_link_lost(Instant now, LinkId link, const Error& why, Outbox& out) override;
  Instant advance(Instant now, Outbox& out) override;

  /// The PC's answers.
  void on_fetched(Instant now, Stay stay, const std::optional<Error>& failure, Outbox& out);
  void on_refused(Instant now, Stay stay, const std::string& reason, Outbox& out);
  void on_uploaded(Instant now, Stay stay, Cargo cargo, const std::optional<Error>& failure,
                   Outbox& out);
  void on_progress(Instant now, std::size_t slot, Progress&& progress, Outbox& out);
  void on_peeked(std::size_t slot, std::uint64_t call, wire::Peeked&& answer, Outbox& out);

  /// In force at once; until the first call the worker never rests and offers all its slots.
  void allow(Instant now, Allowance allowance, Outbox& out);

  /// For a PC that is short of disk: removes the files of the jobs that have had no task since
  /// then.
  void shed_idle_jobs(Instant since);

  /// Has the dispatcher hear at once what `Pc::describe` says now.
  void describe_again(Instant now) { next_heartbeat_ = now; }

  bool is_ready() const { return link_.is_attached(); }

  struct Running {
    Description job;
    TaskIndex index;
    std::size_t slots;
    Duration time;  ///< Without the time that it was frozen.
    std::size_t slot;
  };
  /// The oldest first.
  std::vector<Running> running(Instant now) const;
  /// Since when it has held no task and no result; `never` while it does.
  Instant idle_since() const;
  std::size_t usual_slots() const { return slots_.size(); }
  Rest rest() const;
  const DispatcherLink& link() const { return link_; }
  const wire::Standing& standing() const { return standing_; }
  /// What it last logged about a job that it could not or would not run.
  const std::string& last_complaint() const { return last_complaint_; }

  /// Before a stop: starts nothing more, and hands back the tasks that save checkpoints, each with
  /// its last. Returns false if there is none.
  bool leave(Instant now);
  bool has_left() const;

  /// The results that nobody has acknowledged.
  Spool spool() const { return spooler_.spool(); }

 private:
  void take(Instant now, wire::Assign&& assignment, Outbox& out);
  void set_clock(Instant now, std::int64_t reading);
  void settle(Instant now, const wire::Settled& settled);
  void preempt(const wire::Preempt& request);
  void signal(wire::Message&& notice);
  void look_for(const wire::LookFor& request);
  void give_back(std::uint64_t count);
  void end_job(JobId job);
  HeldJob* find(Stay stay);
  void complain(const std::string& text, Outbox& out);
  void recover(Instant now, HeldJob& troubled, const std::string& why, Outbox& out);
  void refuse(HeldJob& job, const std::string& reason, Outbox& out);
  void evict(HeldJob& job, const RangeSet& tasks);
  void evict_all(HeldJob& job);
  void recall(const wire::Recall& request);
  void set_standing(Instant now, const wire::Standing& standing, Outbox& out);
  bool makes_way() const { return allowance_.rest != wire::WorkerHeartbeat::NONE; }

  void attach(Instant now, Outbox& out);
  void keep_to_allowance(Instant now);
  Instant work(Instant now);
  void report(Instant now, Outbox& out);
  Instant beat(Instant now, Outbox& out);
  wire::WorkerHeartbeat heartbeat(Instant now);

  Pc& pc_;
  std::mt19937_64 random_;
  DispatcherLink link_;
  RoundTrip round_trip_;
  SlotTable slots_;
  SideSlot side_{pc_, slots_};
  std::map<JobId, HeldJob> jobs_;
  Gangs gangs_{pc_, slots_, jobs_};
  PoolClock clock_;
  Starter starter_{pc_, slots_, side_, gangs_, jobs_, clock_, random_};
  Peeks peeks_{pc_, slots_};
  Spooler spooler_;
  std::uint64_t last_arrival_ = 0;
  std::vector<std::string> sought_programs_;  // the newest first
  std::vector<wire::JobTasks> not_held_;      // preempted, though their jobs are not here
  std::set<JobId> recalled_;                  // it starts no task of them until it is given more
  bool leaving_ = false;
  bool owes_recall_answer_ = false;
  Instant next_heartbeat_{};
  Instant ends_ = never;
  Instant last_busy_{};
  std::optional<Instant> recovering_until_;  // after a fault of the PC's own, it offers no slot
  std::string last_complaint_;
  Allowance allowance_;
  Instant frozen_since_ = never;  // until its tasks have been handed back
  wire::Standing standing_;
};

}  // namespace p2hp::worker

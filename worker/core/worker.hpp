#pragma once

#include <map>
#include <optional>
#include <random>
#include <vector>

#include "worker/core/dispatcher_link.hpp"
#include "worker/core/held_job.hpp"
#include "worker/core/slot_table.hpp"

namespace p2hp::worker {

struct Options {
  std::size_t slots = 1;
  /// A dispatcher to try first: the one in the same process.
  std::optional<wire::Endpoint> dispatcher{};
  /// The domain that its invitation named.
  std::string domain{};
};

/// Decides what one PC runs in which slot, and keeps every result until it is acknowledged.
class Worker : public Core {
 public:
  /// `spool` is what it saved before its last stop.
  Worker(Pc& pc, const Options& options, const Spool& spool, std::uint64_t seed);

  void on_message(Instant now, const Link& from, wire::Message&& message, Outbox& out) override;
  void on_link_lost(Instant now, LinkId link, const Error& why, Outbox& out) override;
  Instant advance(Instant now, Outbox& out) override;

  /// The PC's answers.
  void on_fetched(Instant now, Stay stay, const std::optional<Error>& failure, Outbox& out);
  void on_uploaded(Instant now, Stay stay, Cargo cargo, const std::optional<Error>& failure,
                   Outbox& out);
  void on_progress(Instant now, std::size_t slot, Progress&& progress, Outbox& out);
  void on_looked(Instant now) { next_heartbeat_ = now; }
  void on_peeked(std::size_t slot, std::uint64_t call, wire::Peeked&& answer, Outbox& out);

  bool is_ready() const { return link_.is_attached(); }

  /// Before a stop: starts nothing more, and hands back the tasks that save checkpoints, each with
  /// its last. Returns false if there is none.
  bool leave(Instant now);
  bool has_left() const;

  /// The results that nobody has acknowledged.
  Spool spool() const;

 private:
  void take(Instant now, wire::Assign&& assignment);
  void set_clock(Instant now, std::int64_t reading);
  void preempt(const wire::Preempt& request);
  void look_for(const wire::LookFor& request);
  void peek(wire::Peek request, std::uint64_t call, Outbox& out);
  void give_back(std::uint64_t count);
  void end_job(JobId job);
  HeldJob* find(Stay stay);
  void complain(const std::string& text, Outbox& out);
  void rest(Instant now, HeldJob& troubled, const std::string& why, Outbox& out);

  void attach(Instant now, Outbox& out);
  Instant work(Instant now);
  void fill_slots(Instant now, std::int64_t reading);
  void report(Outbox& out);
  Instant beat(Instant now, Outbox& out);
  wire::WorkerHeartbeat heartbeat(Instant now);
  Instant save_if_unheard(Instant now);

  Pc& pc_;
  std::mt19937_64 random_;
  DispatcherLink link_;
  SlotTable slots_;
  std::map<JobId, HeldJob> jobs_;
  PoolClock clock_;
  std::uint64_t last_arrival_ = 0;
  std::vector<std::string> sought_programs_;      // the newest first
  std::map<std::uint64_t, std::uint64_t> peeks_;  // the attempt that each call is about
  std::vector<wire::JobTasks> not_held_;          // preempted, though their jobs are not here
  bool leaving_ = false;
  bool owes_recall_answer_ = false;
  Instant next_heartbeat_{};
  std::optional<Instant> resting_until_;  // after a fault of the PC's own, it offers no slot
  std::string last_complaint_;

  bool spool_is_stale_ = false;
  bool spool_has_results_ = false;
  int spool_mebibytes_ = 0;
  Instant next_save_ = never;
};

}  // namespace p2hp::worker

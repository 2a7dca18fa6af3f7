#pragma once

#include <map>
#include <set>
#include <string>

#include "dispatcher/job_queue.hpp"
#include "dispatcher/result_log.hpp"
#include "fdtp/messages/core.hpp"
#include "fdtp/values/pool_clock.hpp"

namespace p2hp::dispatcher {

/// The workers of one domain, and which task each holds. domain.cpp keeps track of them;
/// matching.cpp decides who runs what. It needs neither monitor nor Datapool to go on.
class Domain {
 public:
  Domain(JobQueues& jobs, ResultLog& results) : jobs_(jobs), results_(results) {}

  /// A job that is not described counts as ended. An earlier link of the same worker is closed.
  void attach(Instant now, const Link& from, const wire::Attach& request, Outbox& out);
  bool has(LinkId worker) const { return workers_.contains(worker); }

  /// A lost worker costs its tasks no retry.
  void detach(LinkId worker);
  void dismiss(const std::string& name, const Error& reason, Outbox& out);
  void dismiss_all(const Error& reason, Outbox& out);

  /// These throw if the worker breaks the protocol or has lost its tasks.
  void on_heartbeat(LinkId from, const wire::WorkerHeartbeat& heartbeat);
  void on_report(Instant now, LinkId from, wire::Report&& report, Outbox& out);

  /// Before the job is taken out of `jobs`.
  void end_job(JobId job, Outbox& out);

  /// Keeps every slot a short time ahead, takes queued tasks back for whoever has run dry, and
  /// copies tasks that are far overdue. Returns when to call it again at the latest.
  Instant match(Instant now, Outbox& out);

  void set_clock(const PoolClock& clock) { clock_ = clock; }
  wire::Explanation explain(Instant now, const wire::Explain& request, Outbox& out);
  LinkId runner_of(JobId job, TaskIndex index) const;
  wire::Capacity capacity() const;
  wire::WorkerList list(const std::string& domain) const;

 private:
  struct Holding {
    RangeSet tasks;
    RangeSet uploading;
    bool described = false;
    Instant unfit_until{};  // the PC has failed at this job, and gets other jobs meanwhile

    std::uint64_t unfinished() const { return tasks.size() - uploading.size(); }
  };

  struct Worker {
    LinkId link = LinkId::none;
    std::string name;
    wire::WorkerHeartbeat heartbeat{};
    std::map<JobId, Holding> holdings{};
    Instant last_progress{};
    Instant next_recall{};  // `never` while it has yet to answer one
    unsigned empty_handed_heartbeats = 0;

    std::uint64_t slots() const { return heartbeat.slots(); }
    std::uint64_t unfinished() const;
  };

  void take_results(Instant now, Worker& worker, wire::JobResults&& batch, Outbox& out);
  void retry(Instant now, const Worker& failed_on, JobId job, TaskIndex index, Outbox& out);
  void set_heartbeat(Worker& worker, const wire::WorkerHeartbeat& heartbeat);
  Holding* holding_of(Worker& worker, JobId job);

  void classify(const Worker& worker);
  double fill_of(const Worker& worker) const;
  bool has_ready_tasks() const;
  JobQueues::iterator next_job(Instant now, const Worker& worker);
  bool feed(Instant now, const std::set<LinkId>& hungry, Outbox& out);
  void assign(Instant now, Worker& worker, JobId job, const RangeSet& tasks, Outbox& out);
  Instant take_back(Instant now, Outbox& out);
  Instant copy_overdue(Instant now, Outbox& out);
  bool is_overdue(Instant now, const Worker& worker) const;

  PoolClock clock_;
  JobQueues& jobs_;
  ResultLog& results_;
  std::map<LinkId, Worker> workers_;
  std::map<std::string, LinkId> links_by_name_;
  std::uint64_t slots_ = 0;

  // So that matching looks only at the workers that it concerns.
  std::set<LinkId> idle_;      // have a free slot
  std::set<LinkId> shallow_;   // are busy, but will run dry soon
  std::set<LinkId> queueing_;  // hold more tasks than they have slots
  Instant next_overdue_check_{};
  std::uint64_t overdue_slots_ = 0;
};

}  // namespace p2hp::dispatcher

#pragma once

#include <set>
#include <string>
#include <vector>

#include "dispatcher/roster.hpp"
#include "fdtp/messages/uplink.hpp"

namespace p2hp::dispatcher {

/// Asks the Datapool for what the roster lacks: the pool's clock, workers' standings, and jobs'
/// descriptions, terms and inputs. At most one question about each job is on its way.
class Reader {
 public:
  Reader(Roster& roster, Uplink& datapool) : roster_(roster), datapool_(datapool) {}

  void on_new_job(JobId job) { newly_granted_.push_back(job); }
  /// Has its description read again.
  void doubt(JobId job) { doubted_.insert(job); }

  /// The job has been described, or has ended.
  void on_job_known(JobId job);
  void on_inputs(JobId job) { reading_.erase(job); }
  void on_standing(const std::string& worker) { asked_standings_.erase(worker); }

  void on_new_link(Instant now);
  /// What was on its way is asked for again.
  void on_link_lost();
  /// For another store.
  void forget_all();

  bool has_room_for_inputs() const;

  /// The link must be open.
  void advance(Instant now, Outbox& out);

 private:
  void ask_for_terms(Outbox& out);
  void ask_for_standings(Outbox& out);
  void ask_for_description(JobId job, Outbox& out);

  Roster& roster_;
  Uplink& datapool_;
  std::vector<JobId> newly_granted_;  // in the order of their grants, which is that of their turns
  std::set<JobId> doubted_;           // may have ended or changed unheard of
  std::set<JobId> reading_;           // a question about them is on its way
  std::set<std::string> asked_standings_;
  bool terms_due_ = false;
  Instant next_clock_reading_{};
};

}  // namespace p2hp::dispatcher

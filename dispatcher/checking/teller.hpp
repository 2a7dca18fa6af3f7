#pragma once

#include "dispatcher/result_log.hpp"
#include "dispatcher/roster.hpp"

namespace p2hp::dispatcher {

/// Changes some of a job's ballots, and acts on those that are decided, in batches. A worker keeps
/// its provisional result until it is recorded or of no more use, so a new dispatcher gets it too.
class Teller {
 public:
  Teller(Roster& roster, Job& job, Outbox& out) : roster_(roster), job_(job), out_(out) {}

  /// Only a volunteer's first result counts.
  void add_vote(const Worker& worker, wire::Result&& result);
  void add_verdict(const Comparison& pair, const wire::Result& verdict);
  /// Takes out all votes of the worker.
  void strike(const wire::Standing& worker);
  /// The task fails, unless it was only being spot-checked and nothing speaks against its result.
  void give_up(TaskIndex index);
  void discard(const RangeSet& tasks);

  /// Must follow the calls above. The other runs of the tasks that were decided are ended.
  void close(ResultLog& results, LinkId reporter = LinkId::none);

 private:
  void count(TaskIndex index, Ballot&& ballot);
  void accept(TaskIndex index, const Ballot& ballot);
  void fail(TaskIndex index, const Ballot& ballot);

  Roster& roster_;
  Job& job_;
  Outbox& out_;
  RangeSet touched_;
  RangeSet decided_;
  std::map<std::vector<std::string>, ResultLog::Entry> entries_;  // by their authors
  std::map<std::string, RangeSet> useless_;                       // results, by their workers
};

}  // namespace p2hp::dispatcher

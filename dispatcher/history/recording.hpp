#pragma once

#include "dispatcher/roster.hpp"

/// How tries get into the domain's chronicle.
namespace p2hp::dispatcher {

/// For the tries of one job that one worker has just ended.
class Recorder {
 public:
  Recorder(Roster& roster, const Worker& worker, const Job& job);

  void add(const wire::Result& result);
  void add(TaskIndex index, Duration took, Span::State state);

 private:
  Roster& roster_;
  const Job& job_;
  Track& track_;
  const std::string* owner_;
};

/// The beginnings of the tasks that are in their slots and are not brief, the earliest first.
std::vector<std::pair<Instant, TaskIndex>> started_runs(const Worker& worker,
                                                        const Holding& holding);

/// Before the worker loses tasks that it has not reported. Only those that ran leave a span.
void record_interruption(Roster& roster, const Worker& worker, const Holding& holding,
                         const RangeSet& tasks);

}  // namespace p2hp::dispatcher

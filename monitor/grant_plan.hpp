#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "monitor/backlog.hpp"

/// The monitor's policy: how many tasks of which job each dispatcher should hold. Every domain gets
/// some of every user's first jobs, and its dispatcher shares the slots among them.
namespace p2hp::monitor {

struct Room {
  std::uint64_t slots = 0;
  /// As in `Capacity`; may be null.
  const google::protobuf::Map<std::uint64_t, std::uint32_t>* places = nullptr;

  /// How many of the job's tasks can run there at once.
  std::uint64_t places_for(std::uint64_t job) const;
};

/// Of each dispatcher that can be given work.
using Rooms = std::map<std::string, Room>;

struct Move {
  std::string dispatcher;
  JobId job;
  std::uint64_t count;

  bool operator==(const Move&) const = default;
};

/// Grants go to the least loaded dispatchers. Each holds a few seconds of the work at the head of
/// each line, and never more than its share of what is left of a job, so grants shrink as the job
/// nears its end.
std::vector<Move> plan_grants(const Backlog& jobs, const Rooms& rooms);

/// What dispatchers should give back: because others have idle slots for it, because they cannot
/// run it, or because more urgent work has pushed it far back. A job may be named more than once.
std::vector<Move> plan_recalls(const Backlog& jobs, const Rooms& rooms);

/// The jobs that would find an idle slot somewhere, of those that are granted.
std::vector<JobId> jobs_with_idle_slots(const Backlog& jobs, const Rooms& rooms);

/// The jobs that every domain with slots has said it cannot run.
std::set<JobId> jobs_without_room(const Rooms& rooms);

}  // namespace p2hp::monitor

#pragma once

#include "dispatcher/checking/ballot_box.hpp"
#include "dispatcher/checking/jury.hpp"
#include "dispatcher/group.hpp"
#include "dispatcher/job_queue.hpp"
#include "dispatcher/policies/locality.hpp"
#include "dispatcher/policies/shares.hpp"
#include "dispatcher/timing.hpp"

namespace p2hp::dispatcher {

/// The workers of a task that runs twice.
struct Twins {
  LinkId original;
  LinkId copy;

  bool include(LinkId one) const { return one == original || one == copy; }
};

/// All that a domain knows of one job.
struct Job {
  JobId id{};
  Instant arrived{};
  JobQueue queue;
  Timing timing;
  Duration outlasted{};  // the longest that a task has run until its worker's time was up
  bool saves_checkpoints = false;
  BallotBox ballots;
  Group group;
  std::set<LinkId> holders;  // have a `Holding` of it
  std::map<TaskIndex, Twins> twins;
  /// The workers that are being emptied for its wide tasks, with when each should have room.
  std::map<LinkId, Instant> reservations;
  bool has_had_failures = false;
  Instant failing_since = never;  // without a success

  // Its place in line, which `Roster::refresh` keeps.
  Share* owner = nullptr;  // once it is described
  std::optional<Precedence> precedence;
  Instant ready_since = never;
  Instant starved_since = never;  // all its waiting tasks lack their inputs
  Instant alarm = never;
  std::size_t counted_input_bytes = 0;
  std::size_t counted_ballot_bytes = 0;

  // Where it can run, which places.hpp keeps.
  std::optional<std::uint64_t> places;  // unless every slot is one
  std::vector<LinkId> few_fit;          // the workers that fit, if most do not
  bool has_been_barred = false;
  Jury jury;  // if it is checked

  // Where its inputs are.
  std::vector<Mark> shared_files;
  std::map<LinkId, RangeSet> near;  // tasks whose own files are on that worker
  RangeSet near_any;

  const wire::JobSpec& spec() const { return queue.description()->spec(); }
  const wire::JobTerms& terms() const { return queue.description()->terms(); }
  const wire::Needs& needs() const { return terms().needs(); }
  const wire::Checking& checking() const { return terms().checking(); }
  const std::string& secret() const { return queue.description()->ticket(); }
  bool is_group() const { return queue.description() && terms().has_group(); }
  bool is_gang() const { return is_group() && terms().group().has_gang(); }
  bool has_deadlines() const {
    return queue.has_dated_tasks() || (queue.description() && terms().has_deadline());
  }
  /// How long a result may wait for others to share its commit.
  Duration patience() const { return has_deadlines() ? Duration() : timing.expected(Pace()) / 100; }
  /// Its own deadline, or that of its most urgent task that waits.
  std::int64_t due() const { return Precedence::of(id, terms(), queue.soonest_due()).due; }
  std::int64_t due_of(TaskIndex index) const {
    return Precedence::of(id, terms(), queue.due_of(index)).due;
  }
};

}  // namespace p2hp::dispatcher

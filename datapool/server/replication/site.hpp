#pragma once

#include <deque>
#include <thread>

#include "datapool/server/replication/office.hpp"
#include "datapool/server/replication/pulse.hpp"
#include "datapool/server/replication/replicated_environment.hpp"
#include "datapool/server/replication/site_memory.hpp"
#include "datapool/server/replication/timing.hpp"

namespace p2hp::replication {

/// One site among several: the thread that feeds Berkeley DB its notes, calls its elections, and
/// offers the office of master to the writer's thread.
///
/// Berkeley DB chooses the master. This class adds two guards:
/// - It calls an election only when a majority has no master, so that a site which was cut off
///   disturbs nobody, and never with records that are half copied.
/// - Having voted, it follows no master of an earlier generation. Berkeley DB alone would, and what
///   that master then committed would be undone by a winner that had only been slow.
class Site {
 public:
  /// `others` are dialled while it has no records. A failure that lasts is thrown from the loop.
  Site(EventLoop& loop, SiteLinks& links, Office& office, const fs::path& datapool,
       datapool::DiskReserve& reserve, const std::vector<wire::Endpoint>& others);

  Pulse& pulse() { return pulse_; }

 private:
  using Outcome = ReplicatedEnvironment::Outcome;

  void run(const std::stop_token& stop);
  void serve_term(const std::stop_token& term);
  void pause(const std::stop_token& stop);
  Instant next_look() const;
  void end_term();
  /// Ends the term.
  void give_up(const std::string& why);

  void receive(const SiteLinks::Arrival& arrival, Outcome& outcome);
  void consider_master(const std::string& site, const Standing& standing);
  bool accepts(const std::string& from, const Note& note);
  void adjust_clock(const SiteLinks::Arrival& arrival);
  void read_rows();
  void set_rows(Rows rows);

  void follow(const Outcome& outcome);
  void seek_master();
  void vote();
  void take_office();
  void reign(const Outcome& outcome, Instant now);
  void beat();
  void publish();
  bool is_master() const { return standing_.role() == Standing::MASTER; }

  EventLoop& loop_;
  SiteLinks& links_;
  Office& office_;
  const fs::path folder_;
  datapool::DiskReserve& reserve_;
  SiteMemory memory_;
  Roll roll_;
  std::optional<PoolClock> clock_;
  unsigned failures_ = 0;  // of terms in a row

  /// What is new in each term.
  struct Term {
    bool is_over = false;
    bool rows_are_stale = true;
    std::uint32_t stored_generation = 0;  // of the last master whose commits it has
    bool is_fresh = true;                 // it may have granted a lease before it was opened
    bool is_mid_sync = false;             // with a master, so its records may be half copied
    bool is_electing = false;
    bool has_room = true;
    std::uint32_t promised = 0;  // the generation of its latest election
    Instant leased_until{};      // at the latest
    Instant gathers_until{};
    Instant next_beat{};
    std::deque<std::uint64_t> recent_positions{0};  // the master's, one for each beat
  };
  Term term_;
  std::optional<ReplicatedEnvironment> environment_;
  Standing standing_;
  Standing::Role told_role_ = Standing::IDLE;
  std::string master_;

  Pulse pulse_;
  std::jthread thread_;
};

}  // namespace p2hp::replication

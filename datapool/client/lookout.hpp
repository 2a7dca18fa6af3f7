#pragma once

#include <future>

#include "datapool/client/forecast.hpp"
#include "datapool/client/obstacles.hpp"
#include "datapool/client/session.hpp"

namespace p2hp::datapool {

/// Only a monitor answers, so one who must not hang in a pool without one waits with a limit.
std::future<wire::Message> ask_to_explain(Session& session, JobId job,
                                          std::optional<TaskIndex> task = {});

/// Keeps an eye on a job for one who waits for it, and tells the user, once each, that no PC can
/// run or check it, that the PCs rest, or that it cannot meet its deadline. A job that ends at once
/// is never asked about.
///
/// No PC ever joins a private pool, so there a job that none can run is cancelled, and looking
/// throws.
class Lookout {
 public:
  Lookout(Session& session, JobId job);

  /// Asks the pool when that is due, and never waits. Says whether it has learnt something.
  bool look();

  /// For one who will not wait for the job: asks now, and waits a moment for a clear answer.
  void look_now();

  /// Keeps asking often, for a display. Otherwise it asks ever more rarely.
  void look_closely() { longest_interval_ = shortest_interval; }

  void dismiss() { next_look_ = never; }

  /// Each is empty until the pool has answered.
  const wire::JobStatus& status() const { return status_; }
  const std::optional<wire::Explanation>& explanation() const { return explanation_; }
  std::optional<Forecast> forecast() const;

 private:
  static constexpr Duration shortest_interval = 500ms;

  void ask(Instant now);
  void warn();

  Session& session_;
  JobId job_;
  Instant since_ = Clock::now();
  Instant next_look_ = since_ + shortest_interval / 2;
  Duration longest_interval_ = 5s;
  std::future<wire::Message> spec_;
  std::future<wire::Message> next_status_;
  std::future<wire::Message> next_explanation_;
  wire::JobStatus status_;
  std::optional<wire::Explanation> explanation_;
  std::optional<std::uint64_t> stop_after_;
  Pace pace_;
  std::string told_hold_;
  bool told_of_needs_ = false;
  bool told_of_owners_ = false;
  bool told_of_deadline_ = false;
};

}  // namespace p2hp::datapool

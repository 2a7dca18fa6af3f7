#pragma once

#include <set>
#include <string>

#include "dispatcher/arrivals.hpp"
#include "dispatcher/committer.hpp"
#include "dispatcher/domain.hpp"
#include "dispatcher/peeks.hpp"
#include "dispatcher/reader.hpp"
#include "dispatcher/roll_call.hpp"
#include "fdtp/messages/uplink.hpp"

namespace p2hp::dispatcher {

/// Connects a domain to the pool: keeps it registered with the leading monitor, and passes each
/// message to the part that it concerns. It keeps nothing that it could not rebuild from the
/// Datapool and from its workers.
class Dispatcher : public Core {
 public:
  /// `own` is its name and where it listens.
  Dispatcher(wire::Endpoint own, std::uint64_t seed);

  void on_message(Instant now, const Link& from, wire::Message&& message, Outbox& out) override;
  void on_link_lost(Instant now, LinkId link, const Error& why, Outbox& out) override;
  Instant advance(Instant now, Outbox& out) override;

  /// Whether it has registered.
  bool is_ready() const { return registration_ == Registration::done; }

  /// Whether its workers are busy, and it has further tasks for them.
  bool has_work_ahead() const;

 private:
  enum class Registration { due, sent, done };

  void on_monitor_message(Instant now, wire::Message&& message, Outbox& out);
  void on_datapool_message(Instant now, wire::Message&& message, Outbox& out);
  void on_worker_message(const Link& from, wire::Message&& message, Outbox& out);
  void follow(const wire::Directory& directory, Outbox& out);
  void on_registered(Instant now, const wire::Registered& registered, Outbox& out);
  void register_again();
  void on_refusal(Instant now, const wire::Message& answer, Outbox& out);
  void on_standings(const wire::Standings& standings, Outbox& out);
  void on_decision(const wire::Message& message, Outbox& out);
  void on_grant(const wire::Grant& grant);
  void on_recall(Instant now, const wire::Recall& request);
  void on_description(std::uint64_t call, wire::JobDescription&& description, Outbox& out);
  void on_job_known(JobId job);
  void end_job(JobId job, Outbox& out);
  void start_afresh(Outbox& out);

  Instant talk_to_monitor(Instant now, Outbox& out);
  Instant call_roll(Outbox& out);

  wire::Endpoint own_;
  Uplink datapool_;
  Uplink monitor_;

  Registration registration_ = Registration::due;
  Epoch epoch_ = Epoch::none;
  std::uint64_t last_call_before_epoch_ = 0;
  std::string incarnation_;
  std::set<std::string> revoked_;
  std::optional<Error> expelled_;  // why the Datapool refuses this dispatcher itself
  Instant next_heartbeat_{};

  Roster roster_;
  ResultLog results_;
  Domain domain_{roster_, results_};
  decltype(domain_.capacity_version()) told_capacity_;
  Peeks peeks_;
  RollCall roll_call_;
  std::uint64_t call_of_roll_ = 0;
  Arrivals arrivals_{roster_, domain_};
  Reader reader_{roster_, datapool_};
  Committer committer_{roster_, results_, datapool_};
};

}  // namespace p2hp::dispatcher

#pragma once

#include <memory>
#include <string>

#include "fdtp/identity/home.hpp"
#include "fdtp/tls/context.hpp"
#include "fdtp/transfer/data_channel.hpp"
#include "tests/end_to_end/security/line.hpp"
#include "tests/fixtures/pool.hpp"
#include "tests/fixtures/text.hpp"

namespace p2hp::test {

/// Someone with a real certificate, or a stranger, whom the test plays.
struct Actor {
  Peer peer;
  Identity identity;
  std::shared_ptr<TlsContext> tls;
};

/// A worker of the test's that is attached, with the first tasks that it was given.
struct Posting {
  std::unique_ptr<Line> line;
  wire::Assign assignment;

  transfer::Access access() const { return {assignment.job(), assignment.description().ticket()}; }
  TaskIndex first_task() const { return assignment.tasks(0).index(); }
};

/// A pool of real processes, and the means to say anything to it as anyone.
struct Scene {
  Actor actor(const Peer& peer, const Identity& identity) const;
  Actor actor_of(const Installation& installation, wire::Role role) const;

  /// Returns the invitation's secret.
  std::string invite(wire::Role role, unsigned uses = 1) const;
  wire::Message try_to_join(const std::string& secret, const std::string& name,
                            const std::string& key = make_key()) const;
  Actor enrol(wire::Role role, const std::string& name) const;
  /// The stranger, the server's own owner or Datapool, or a new member of any other role.
  Actor actor_as(wire::Role role);
  void revoke(const std::string& name) const;

  /// To the server, unless another address is given.
  Line dial(const Actor& who, wire::Role role, const std::string& elsewhere = "") const;
  TlsStream dial_data(const Actor& who) const;

  Blob put(const Actor& who, const std::string& content, const transfer::Access& access = {}) const;
  std::string get(const Actor& who, const Blob& blob, const transfer::Access& access = {}) const;

  /// A shell command as so many tasks, with the file "data". It is not signed.
  wire::JobSpec job(const Actor& user, const std::string& script, unsigned tasks,
                    const std::string& data) const;
  /// Signs it, and returns its id.
  std::uint64_t submit(const Actor& user, wire::JobSpec spec) const;
  /// Waits for it.
  wire::Result result(const Actor& user, std::uint64_t job, TaskIndex task) const;

  /// With one slot.
  std::unique_ptr<Line> attach(const Actor& worker, wire::Attach request = {}) const;
  /// Attaches, and waits for tasks.
  Posting post(const Actor& worker, const std::string& tag = "none") const;

  /// As a dispatcher without workers. Returns its epoch.
  static std::uint64_t register_on(Line& to_monitor);

  Pool pool;
  Identity authority = Home(pool.server().home()).authority();
  std::string address = Home(pool.server().home()).settings().pool(0);
  Actor owner = actor_of(pool.server(), wire::OWNER);
  Actor stranger{.tls = std::make_shared<TlsContext>(authority.certificate)};
};

wire::SubmitJob submission_of(wire::JobSpec spec);
wire::Message report_of(std::uint64_t job, TaskIndex task, const std::string& output);

/// "ok", or the failure as `describe` gives it.
std::string outcome(const wire::Message& answer);

}  // namespace p2hp::test

#pragma once

#include <future>
#include <memory>
#include <optional>
#include <vector>

#include "datapool/client/caller.hpp"
#include "fdtp/identity/home.hpp"
#include "fdtp/transfer/data_channel.hpp"
#include "fdtp/values/pool_clock.hpp"

namespace p2hp::datapool {

/// ComLib: a user's connection to a pool, with a thread of its own. Any thread may call it.
/// Requests and transfers are repeated through outages, and throw once patience has run out.
class Session {
 public:
  struct Options {
    /// How long an outage may last once the pool has answered; none means for ever.
    std::optional<Duration> patience{};
    /// For the private pool; see `PrivatePool`.
    fs::path p2hp_program{};
  };

  /// Uses the home's pool, or the private one if none is set up.
  Session(const Home& home, const Options& options);
  ~Session();

  bool is_private() const;

  /// Asks the pool for the time, which deadlines are readings of.
  PoolClock clock();

  /// A folder on the home's disk for files in passing. It goes with the session.
  const fs::path& scratch();

  /// Has a private pool remove the job once this session has ended, however it ends.
  void remove_at_end(JobId job);

  /// The answer comes on the session's thread.
  void ask(wire::Role role, wire::Message request, Caller::Answered answered);
  std::future<wire::Message> ask(wire::Role role, wire::Message request);

  template <typename Answer, typename Request>
  Answer call(wire::Role role, Request request) {
    return unwrap<Answer>(ask(role, wrap(std::move(request))).get());
  }

  /// Waits a moment for an answer that needs workers, and says whether it has come. If the pool has
  /// no worker the user is told so, once: a job that nobody can run must not hang in silence.
  bool await_work(const std::future<wire::Message>& answer);

  void put_files(const std::vector<transfer::Outgoing>& files);

  /// `job` is the one that they belong to, unless they are named data.
  void get_files(const std::vector<transfer::Incoming>& files, JobId job = {});

 private:
  struct State;

  void persist(const std::function<void()>& transfer);

  std::unique_ptr<State> state_;
};

}  // namespace p2hp::datapool

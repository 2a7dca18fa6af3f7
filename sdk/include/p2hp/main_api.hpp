#pragma once

#include <p2hp/com_lib.hpp>
#include <p2hp/error.hpp>

#include <cstdint>
#include <filesystem>
#include <iostream>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The CMake package sets this to the `p2hp` program that was installed with the SDK.
#ifndef P2HP_INSTALLED_PROGRAM
#define P2HP_INSTALLED_PROGRAM ""
#endif

namespace p2hp {

struct JobOptions {
  /// Shown by `p2hp jobs`. The default is the program's name.
  std::string name{};
  /// The subtask program: one that calls `p2hp::serve`. It is shipped with the job.
  std::filesystem::path program{};
  std::vector<std::string> arguments{};
  /// Data by name that every subtask can read with `Subtask::shared`. A PC fetches it once.
  std::map<std::string, std::string> shared{};
  /// How often a subtask that fails is tried again. A lost PC costs no retry.
  unsigned retries = 2;
};

/// The one recorded outcome of a subtask.
struct Result {
  std::uint64_t index = 0;  ///< Counted from 0 in the order of `Job::submit`.
  std::string output;
  std::string error;  ///< Why its last try failed; empty if it succeeded.

  bool ok() const { return error.empty(); }
};

/// A main task's handle on its job. One thread may submit while another reads results.
/// Calls wait through an outage of the pool, and throw `Error` for what waiting cannot mend.
class Job {
 public:
  class Results;
  struct State;

  explicit Job(std::unique_ptr<State> state);
  Job(Job&&) noexcept;
  Job& operator=(Job&&) noexcept;
  /// Gives the subtasks that are still unsent a few seconds. The job goes on in the pool.
  ~Job();

  /// The number that `p2hp jobs` shows.
  std::uint64_t id() const;

  /// How many subtasks it has, which is the index of the next.
  std::uint64_t size() const;

  /// How many results have been read. `Pool::attach` can go on from there.
  std::uint64_t position() const;

  /// Adds a subtask and returns its index. Subtasks are sent in batches in the background; this
  /// waits only while too many are unsent, and never for results to be read.
  std::uint64_t submit(std::string_view input);

  /// Says that no more subtasks will come, and returns once all are durable in the Datapool.
  void close();

  /// Ends the subtasks that have no result yet. The results that it has can still be read.
  void cancel();

  /// Waits for one more result, in the order they finish. Empty once a closed job has no more.
  std::optional<Result> next();

  /// The same results as `next()` gives, for a `for` loop.
  Results results();

 private:
  std::unique_ptr<State> state_;
};

class Job::Results {
 public:
  class iterator {
   public:
    using value_type = Result;
    using difference_type = std::ptrdiff_t;

    explicit iterator(Results& results) : results_(&results) {}
    Result& operator*() const { return *results_->current_; }
    iterator& operator++() {
      results_->current_ = results_->job_->next();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t) const { return !results_->current_; }

   private:
    Results* results_;
  };

  explicit Results(Job& job) : job_(&job) {}
  iterator begin() { return ++iterator(*this); }
  std::default_sentinel_t end() const { return {}; }

 private:
  Job* job_;
  std::optional<Result> current_;
};

inline Job::Results Job::results() {
  return Results(*this);
}

/// A main task's connection to a pool. Its jobs keep the connection alive.
class Pool {
 public:
  /// Connects to the pool that `$P2HP_HOME` belongs to, and throws `Error` if it cannot be
  /// reached. If none is set up, starts a private one on this PC with the `p2hp` program: the one
  /// beside this executable, else `p2hp_program`, else the one on the PATH.
  static Pool connect(const std::filesystem::path& p2hp_program = P2HP_INSTALLED_PROGRAM);

  /// How many subtasks the workers that are online can run at once. May be 0.
  unsigned slots() const;

  /// Puts the program and the shared data in the Datapool, and opens a job without subtasks.
  Job open_job(const JobOptions& options);

  /// Takes up a job again, after its main task has ended or was killed. Results come in the same
  /// order every time, and the first `position` of them are passed over. On a private pool a job
  /// does not outlive its main task.
  Job attach(std::uint64_t job_id, std::uint64_t position = 0);

  /// The user's named data.
  Datapool data() const { return Datapool(session_); }

 private:
  explicit Pool(std::shared_ptr<datapool::Session> session) : session_(std::move(session)) {}

  std::shared_ptr<datapool::Session> session_;
};

}  // namespace p2hp

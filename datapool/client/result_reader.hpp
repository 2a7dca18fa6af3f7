#pragma once

#include <functional>
#include <future>
#include <span>
#include <vector>

#include "datapool/client/session.hpp"

namespace p2hp::datapool {

/// Reads a job's results in the order in which they were recorded, one page ahead of its user.
class ResultReader {
 public:
  /// `cursor` is how many results to pass over.
  ResultReader(Session& session, JobId job, std::uint64_t cursor = 0);

  /// Whether `read` would return without waiting, now or in a moment.
  bool is_ready();

  /// Waits for more results. Empty once the job has ended and all have been read.
  std::vector<wire::Result> read();

  /// As of the last `read`.
  const wire::JobStatus& status() const { return status_; }

  /// Calls `take` for the first of the results, as many as one transfer brings the large outputs
  /// of, and returns the rest. A large output comes as a file, which is removed afterwards. If it
  /// is damaged, its result comes as a failure.
  std::span<wire::Result> deliver_some(
      std::span<wire::Result> results,
      const std::function<void(wire::Result&, const fs::path&)>& take);

 private:
  void ask();
  /// False if one of them is damaged in the Datapool.
  bool fetch(const std::vector<transfer::Incoming>& outputs);

  Session& session_;
  JobId job_;
  std::uint64_t cursor_;
  wire::JobStatus status_;
  std::future<wire::Message> next_page_;
};

}  // namespace p2hp::datapool

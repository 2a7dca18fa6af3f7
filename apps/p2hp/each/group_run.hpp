#pragma once

#include <functional>

#include "apps/p2hp/each/flags.hpp"
#include "apps/p2hp/posix/signals.hpp"

namespace p2hp::cli {

/// What one process of a group has come to.
struct Answer {
  std::string worker;
  wire::Result result;
  /// The whole of a stream that is too long for the result, while the answer is being taken.
  fs::path output_file{};
  fs::path error_file{};
  /// Of a tool, whose `result.output` is then the same in lines.
  std::optional<wire::ToolAnswer> details{};
};

/// How long the pool keeps a group whose command was killed, and so could not remove it.
inline constexpr std::chrono::milliseconds orphan_keeping = 1h;

/// It does not wait for the pool.
void signal_group(datapool::Session& session, JobId group, int signal);

/// Ends what still runs of the group, and leaves nothing in the store. If the pool does not answer
/// soon, it tells the user how to do that.
void remove_group(datapool::Session& session, JobId group);

/// Gets the answers that have just come, and is also called with none while it waits.
using TakeAnswers = std::function<void(std::vector<Answer>&&)>;

/// Gives `take` one answer for each of the group's workers: as they come, and for the rest when the
/// time is up. An `Interruption` is passed on to the processes, which then get a moment to end.
/// An output of more than `most_bytes` is not fetched, and counts as a failure.
void collect_answers(datapool::Session& session, JobId group, std::span<const std::string> workers,
                     Instant deadline, const TakeAnswers& take,
                     std::uint64_t most_bytes = UINT64_MAX);

/// A process group that lasts no longer than the command which starts it. An `Interruption` must
/// outlive it.
class GroupRun {
 public:
  /// The job's files must be in the Datapool.
  GroupRun(datapool::Session& session, const EachFlags& flags, wire::JobSpec spec,
           std::vector<std::string> workers);
  GroupRun(const GroupRun&) = delete;
  /// Ends what still runs, and leaves nothing in the store.
  ~GroupRun();

  void collect(const TakeAnswers& take);

 private:
  datapool::Session& session_;
  std::vector<std::string> workers_;
  bool has_tool_;
  JobId id_{};
  Instant deadline_ = never;
};

}  // namespace p2hp::cli

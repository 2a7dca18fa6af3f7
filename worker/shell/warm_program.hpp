#pragma once

#include <optional>

#include "worker/shell/name_reader.hpp"
#include "worker/shell/program_socket.hpp"
#include "worker/shell/subtask_attempt.hpp"

namespace p2hp::worker {

/// A running subtask program, which takes batch after batch over its slot's socket. It is not
/// trusted: whatever it sends or leaves unsent can only fail the subtask that it is running.
class WarmProgram {
 public:
  /// Starts it with the memory of `first`. `handed` is the sandbox's folder of subtask files.
  WarmProgram(const Bench& bench, fs::path handed, Description job, const wire::Task& first);

  /// False if it has ended by itself between two batches, or the task has other limits or is
  /// a validation.
  bool can_run(const wire::Task& task) const;

  /// Blocks. Moves each task of `progress.unfinished` that gets an answer to `progress.results`; if
  /// the program dies, only the task that it was running fails. When one task takes long, those
  /// behind it and the results so far are reported at once. Returns false if the program has ended,
  /// which leaves the sandbox free for another.
  bool run(Progress& progress, const PoolClock& clock);

 private:
  enum class Outcome { goes_on, batch_done, stopped, out_of_time, closed };

  std::vector<wire::Task>& tasks() const { return progress_->unfinished; }
  /// False while the program works on tasks that have been handed over.
  bool has_task() const { return answered_ < tasks().size(); }
  const wire::Task& task() const { return tasks()[answered_]; }
  SubtaskAttempt& attempt();

  void begin_task();
  void send_batch();
  Outcome converse();
  Outcome on_frame(const slot::Frame& frame);
  Outcome on_time(Instant& next);
  void on_answer(const slot::Frame& answer);
  void on_request(const slot::Frame& request);
  void serve(const slot::Frame& request);
  void finish_get();
  void hand_over();
  void read_clocks();
  Duration time_since(Instant start, Duration frozen_by_then) const;
  Duration time_allowed() const;
  Instant time_limit() const;
  std::uint64_t millis_left() const;

  void end(Outcome outcome, const std::string& offence);
  void blame(Outcome outcome, const std::string& offence, TaskExit& exit);
  void record(wire::Result&& result);
  void close_batch();

  Bench bench_;
  fs::path handed_;
  Description job_;
  std::uint64_t memory_bytes_;
  ProgramSocket socket_;
  bool is_ready_ = false;
  std::optional<NameReader> names_;

  // Of the present batch
  Progress* progress_ = nullptr;
  PoolClock clock_;
  std::vector<fs::path> large_inputs_;
  std::size_t answered_ = 0;
  bool may_hand_over_ = false;
  Instant now_{};
  Duration frozen_{};  // in all, by `now_`
  Instant batch_started_{};
  Duration frozen_before_batch_{};

  // Of the present task
  Instant started_{};
  Duration frozen_before_task_{};
  Instant last_told_{};
  std::optional<SubtaskAttempt> attempt_;
  bool is_getting_ = false;
};

}  // namespace p2hp::worker

#pragma once

#include <array>

#include "apps/p2hp/output/console.hpp"
#include "fdtp/schema/inquiry.pb.h"

namespace p2hp::cli {

enum class Stream { out, err };

/// Writes pieces of tasks' standard output and error to this command's own, or as JSON. What goes
/// to a terminal is made harmless.
class LogWriter {
 public:
  enum class Form { plain, with_headings, json };

  LogWriter(Console& console, const wire::JobStatus& step, std::string heading_end, Form form)
      : console_(console), step_(step), heading_end_(std::move(heading_end)), form_(form) {}

  void write(TaskIndex index, Stream stream, const std::string& piece);

  /// A line of P2HP's own about the task.
  void note(TaskIndex index, const std::string& words);

 private:
  Console& console_;
  const wire::JobStatus& step_;
  std::string heading_end_;
  Form form_;
  std::optional<TaskIndex> last_task_;
};

/// One task's log. It takes what a running try has written and then the recorded result, and
/// writes each byte of a try once.
class TaskLog {
 public:
  TaskLog(LogWriter& writer, TaskIndex index) : writer_(writer), index_(index) {}

  /// The question for what has not been written yet.
  wire::Peek peek(JobId job) const;
  void add(const wire::Peeked& peeked);

  /// The whole of a stream, from the result: its text, or else its file.
  void finish(Stream stream, const std::string& text, const fs::path& file);

  /// Writes what was held back for a rest that will not come.
  void flush();

 private:
  struct Written {
    std::uint64_t bytes = 0;
    Hasher hasher;
    std::string held_back;
  };

  void write(Stream stream, std::string_view bytes);
  Written& written(Stream stream) { return streams_[std::size_t(stream)]; }

  LogWriter& writer_;
  TaskIndex index_;
  std::uint64_t attempt_ = 0;
  std::array<Written, 2> streams_;
};

}  // namespace p2hp::cli

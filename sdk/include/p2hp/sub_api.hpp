#pragma once

#include <p2hp/error.hpp>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace p2hp {

/// One subtask, as its program sees it. Valid only during the call that receives it.
class Subtask {
 public:
  Subtask(std::uint64_t index, std::string_view input) : index_(index), input_(input) {}

  /// Its place in the job, counted from 0 in the order of `Job::submit`.
  std::uint64_t index() const { return index_; }

  /// The bytes that were given to `Job::submit`.
  std::string_view input() const { return input_; }

  /// The bytes of `JobOptions::shared[name]`. They stay valid until the program ends, and are the
  /// same for every subtask that this process serves. Throws `Error` for an unknown name.
  std::string_view shared(const std::string& name) const;

 private:
  std::uint64_t index_;
  std::string_view input_;
};

/// Runs subtasks of one job, one after another, until the worker has no more; then returns the
/// program's exit status. The handler returns a subtask's output. If it throws or crashes, only
/// that subtask fails. A subtask may be run more than once; one result is recorded.
int serve(const std::function<std::string(Subtask&)>& handler);

}  // namespace p2hp

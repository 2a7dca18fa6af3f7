#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "fdtp/values/ids.hpp"

/// What a worker and a warm subtask program say over their slot's socket. docs/sub-api.md has the
/// rules.
///
/// The worker sends a batch of tasks. The program reads all of it, answers the tasks in order, each
/// as soon as it is done, and sends `batch_end`. Once the batch has taken `batch_time_limit` it
/// starts no further task of it, so that tasks do not wait behind one that turned out long.
namespace p2hp::slot {

inline constexpr int socket_descriptor = 3;
inline constexpr const char* version_variable = "P2HP_SLOT_PROTOCOL";
inline constexpr const char* version = "2";
inline constexpr std::uint64_t batch_time_limit_micros = 20'000;

/// Names the read-only folder in which the worker hands files to the program.
inline constexpr const char* handed_variable = "P2HP_SUBTASK_FILES";

/// The longest value of a frame. A longer one is sent in parts.
inline constexpr std::size_t part_bytes = 256 * std::size_t(1024);

/// In a `progress` frame, for all of the work.
inline constexpr std::uint64_t whole = 1'000'000;
/// In the reply to `time_left`.
inline constexpr std::uint64_t no_limit = UINT64_MAX;

/// Where in its folder a subtask program finds shared data.
inline std::string shared_file(const std::string& name) {
  return "p2hp-shared/" + name;
}

enum class Kind : char {
  // From the worker
  task = 'T',
  large_task = 'L',
  reply = 'Y',
  refusal = 'N',
  // From both
  batch_end = 'E',
  // From the program: answers
  output = 'O',
  failure = 'F',
  permanent_failure = 'X',
  // Notices
  ready = 'R',
  part = 'P',
  drop_parts = 'A',
  checkpoint = 'C',
  progress = 'H',
  // Requests, each of which gets a reply or a refusal
  input_file = 'I',
  get = 'G',
  resumed = 'S',
  time_left = 'W',
  put = 'U',
  output_file = 'D',
};

struct Frame {
  Kind kind = Kind::batch_end;
  std::uint64_t number = 0;
  std::string_view value{};
};

/// The longest body.
std::size_t frame_limit();

void append(std::string& bytes, const Frame& frame);

/// Throws for a body that `append` did not write.
Frame parse(std::string_view body);

}  // namespace p2hp::slot

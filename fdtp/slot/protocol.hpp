#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "fdtp/values/ids.hpp"

/// What a worker and a warm subtask program say over their slot's socket.
///
/// The worker sends a batch: `task` frames, then `batch_end`. The program answers the tasks in
/// order, each with `output` or `failure` as soon as it is done, then sends `batch_end`. Once the
/// batch has taken `batch_time_limit` it starts no further task of it, so that tasks do not wait
/// behind one that turned out long.
namespace p2hp::slot {

inline constexpr int socket_descriptor = 3;
inline constexpr const char* version_variable = "P2HP_SLOT_PROTOCOL";
inline constexpr const char* version = "1";
inline constexpr std::uint64_t batch_time_limit_micros = 20'000;

/// Where in its folder a subtask program finds shared data.
inline std::string shared_file(const std::string& name) {
  return "p2hp-shared/" + name;
}

enum class Kind : char { task = 'T', batch_end = 'E', output = 'O', failure = 'F' };

struct Frame {
  Kind kind = Kind::batch_end;
  /// A task's index; in an answer, the microseconds that it took.
  std::uint64_t number = 0;
  std::string_view value{};
};

/// The longest body.
std::size_t frame_limit();

void append(std::string& bytes, const Frame& frame);

/// Throws for a body that `append` did not write.
Frame parse(std::string_view body);

}  // namespace p2hp::slot

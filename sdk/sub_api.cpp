#include <p2hp/sub_api.hpp>

#include <fcntl.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <vector>

#include "fdtp/posix/files.hpp"
#include "fdtp/slot/protocol.hpp"
#include "fdtp/values/frames.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/time.hpp"

namespace p2hp {

struct Subtask::Attempt {};

namespace {

using Handler = std::function<std::string(Subtask&)>;

/// Absolute, because a handler may change the working folder.
fs::path task_folder;

void answer(const Handler& handler, const slot::Frame& frame) {
  const Instant started = Clock::now();
  slot::Kind kind = slot::Kind::failure;
  std::string value;
  try {
    Subtask::Attempt attempt;
    Subtask task(frame.number, frame.value, attempt);
    value = handler(task);
    if (value.size() > limits::subtask_value) {
      throw Error(ErrorCode::invalid, "the output is longer than the limit of 1 GiB");
    }
    kind = slot::Kind::output;
  } catch (const std::exception& error) {
    value = error.what();
  } catch (...) {
    value = "an exception that is no std::exception";
  }
  std::string bytes;
  slot::append(bytes, {kind, microseconds_in(Clock::now() - started), value});
  write_all(slot::socket_descriptor, bytes);
}

void serve_batches(const Handler& handler) {
  FrameReader incoming(slot::frame_limit());
  std::vector<char> buffer(64 * limits::kibibyte);
  Instant batch_started = never;
  while (const std::size_t size = read_some(slot::socket_descriptor, buffer)) {
    incoming.feed({buffer.data(), size});
    while (const auto body = incoming.next()) {
      const slot::Frame frame = slot::parse(*body);
      if (frame.kind == slot::Kind::batch_end) {
        batch_started = never;
        std::string bytes;
        slot::append(bytes, frame);
        write_all(slot::socket_descriptor, bytes);
      } else if (batch_started == never) {
        batch_started = Clock::now();
        answer(handler, frame);
      } else if (microseconds_in(Clock::now() - batch_started) < slot::batch_time_limit_micros) {
        answer(handler, frame);
      }
    }
  }
}

}  // namespace

std::string_view Subtask::shared(const std::string& name) const {
  static std::mutex mutex;
  static std::map<std::string, std::string> loaded;
  const std::scoped_lock lock(mutex);
  if (const auto known = loaded.find(name); known != loaded.end()) return known->second;
  const fs::path file = task_folder / slot::shared_file(name);
  if (!fs::is_regular_file(file)) {
    throw Error(ErrorCode::not_found, "the job has no shared data named \"" + name + "\"");
  }
  return loaded[name] = read_file(file);
}

int serve(const Handler& handler) {
  try {
    const char* version = std::getenv(slot::version_variable);
    if (version == nullptr) {
      throw Error(
          ErrorCode::invalid,
          "this is a subtask program, which a P2HP worker runs; start its main task instead");
    }
    if (std::string_view(version) != slot::version) {
      throw Error(ErrorCode::protocol,
                  "this subtask program and its worker are of different P2HP versions");
    }
    task_folder = fs::current_path();
    checked(::fcntl(slot::socket_descriptor, F_SETFD, FD_CLOEXEC), "the slot's socket is missing");
    serve_batches(handler);
    return 0;
  } catch (const Error& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return error.exit_status();
  }
}

}  // namespace p2hp

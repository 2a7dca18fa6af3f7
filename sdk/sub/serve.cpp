#include <sys/resource.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "sdk/sub/attempt.hpp"

namespace p2hp {
namespace {

using Handler = std::function<std::string(Subtask&)>;
using sdk::check_size;
using sdk::Program;
using slot::Kind;

/// The worker's frames up to the end of a batch. Replies come after them, so all are read first.
class Batch {
 public:
  /// False at the socket's end.
  bool receive(SlotSocket& socket) {
    tasks_.clear();
    values_.clear();
    std::optional<slot::Frame> frame;
    while ((frame = socket.receive()) && frame->kind != Kind::batch_end) {
      tasks_.push_back({frame->kind, frame->number, values_.size(), frame->value.size()});
      (values_ += frame->value) += '\0';  // which <p2hp/sub_api.h> promises
    }
    return frame.has_value();
  }

  std::size_t size() const { return tasks_.size(); }

  slot::Frame operator[](std::size_t place) const {
    const Task& task = tasks_[place];
    return {task.kind, task.index, std::string_view(values_).substr(task.offset, task.size)};
  }

 private:
  struct Task {
    Kind kind;
    TaskIndex index;
    std::size_t offset;
    std::size_t size;
  };
  std::vector<Task> tasks_;
  std::string values_;
};

void answer(Program& program, const Handler& handler, const slot::Frame& frame, Instant started) {
  Kind kind = Kind::failure;
  std::string value;
  try {
    const bool is_large = frame.kind == Kind::large_task;
    const std::string large = is_large ? read_file(program.handed_folder / frame.value) : "";
    Subtask::Attempt attempt{program};
    Subtask task(frame.number, is_large ? large : frame.value, attempt);
    value = handler(task);
    check_size(value.size(), "the output");
    kind = Kind::output;
  } catch (const PermanentFailure& failure) {
    kind = Kind::permanent_failure;
    value = failure.what();
  } catch (const Error& error) {
    // A call that was wrong or forbidden is so on every PC.
    if (error.code() == ErrorCode::invalid || error.code() == ErrorCode::denied)
      kind = Kind::permanent_failure;
    value = error.what();
  } catch (const std::exception& error) {
    value = error.what();
  } catch (...) {
    value = "an exception that is no std::exception";
  }
  if (kind != Kind::output) value.resize(std::min(value.size(), limits::error_text));
  program.socket.send({kind, microseconds_in(Clock::now() - started), value});
}

std::uint64_t peak_memory_bytes() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * limits::kibibyte;
}

void serve_batches(Program& program, const Handler& handler) {
  program.socket.send({Kind::ready});
  for (Batch batch; batch.receive(program.socket);) {
    const Instant began = Clock::now();
    Instant now = began;
    for (std::size_t place = 0;
         place < batch.size() && microseconds_in(now - began) < slot::batch_time_limit_micros;
         ++place, now = Clock::now()) {
      answer(program, handler, batch[place], now);
    }
    program.socket.send({Kind::batch_end, peak_memory_bytes()});
  }
}

}  // namespace

int serve(const Handler& handler) {
  try {
    static Program program;  // shared data stays valid until the program ends
    if (const char* folder = std::getenv(slot::handed_variable)) program.handed_folder = folder;
    serve_batches(program, handler);
    return 0;
  } catch (const Error& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return error.exit_status();
  }
}

}  // namespace p2hp

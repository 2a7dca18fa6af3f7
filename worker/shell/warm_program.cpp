#include "worker/shell/warm_program.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "fdtp/schema/conversions.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/time.hpp"

namespace p2hp::worker {
namespace {

/// Well past the time after which the program starts no further task of a batch.
constexpr Duration patience = std::chrono::microseconds(5 * slot::batch_time_limit_micros);

wire::Result failure_of(const wire::Task& task, const std::string& why, Instant started) {
  wire::Result result;
  result.set_index(task.index());
  result.set_failure(why.substr(0, limits::error_text));
  result.set_micros(microseconds_in(Clock::now() - started));
  return result;
}

}  // namespace

WarmProgram::WarmProgram(Sandbox& sandbox, const wire::JobSpec& spec, const JobFolder& folder)
    : sandbox_(sandbox), folder_(folder) {
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  socket_ = Descriptor(ends[0]);
  sandbox.start({spec.command().begin(), spec.command().end()},
                {std::string(slot::version_variable) + "=" + slot::version}, Descriptor(ends[1]));
}

bool WarmProgram::has_exited() const {
  pollfd request{.fd = socket_.get(), .events = POLLRDHUP};
  return ::poll(&request, 1, 0) > 0;
}

std::string WarmProgram::encode(const std::vector<wire::Task>& tasks) const {
  std::string bytes;
  for (const wire::Task& task : tasks) {
    const std::string large =
        task.has_large_input() ? read_file(folder_.input_of(task.index())) : "";
    slot::append(bytes,
                 {slot::Kind::task, task.index(), task.has_large_input() ? large : task.input()});
  }
  slot::append(bytes, {slot::Kind::batch_end});
  return bytes;
}

bool WarmProgram::exchange(std::string_view& unsent, int milliseconds) {
  if (!unsent.empty()) {
    const ssize_t sent =
        ::send(socket_.get(), unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) unsent.remove_prefix(sent);
    if (sent < 0 && errno != EAGAIN) unsent = {};  // it is gone, but may have answered first
  }
  pollfd request{.fd = socket_.get(), .events = short(unsent.empty() ? POLLIN : POLLIN | POLLOUT)};
  if (::poll(&request, 1, milliseconds) <= 0 || request.revents == POLLOUT) return true;
  std::array<char, 64 * limits::kibibyte> buffer;
  const ssize_t size = ::recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (size > 0) incoming_.feed({buffer.data(), static_cast<std::size_t>(size)});
  return size > 0 || (size < 0 && errno == EAGAIN);
}

wire::Result WarmProgram::result_of(const wire::Task& task, const slot::Frame& answer) const {
  wire::Result result;
  result.set_index(task.index());
  result.set_micros(answer.number);
  if (answer.kind == slot::Kind::failure) {
    result.set_failure(
        answer.value.empty() ? "failed" : std::string(answer.value.substr(0, limits::error_text)));
  } else if (answer.kind != slot::Kind::output) {
    throw Error(ErrorCode::protocol, "it sent a frame that is no answer");
  } else if (answer.value.size() <= limits::inline_value) {
    result.set_output(answer.value.data(), answer.value.size());
  } else {
    const fs::path file = folder_.output_of(task.index());
    write_all(open_file(file, O_WRONLY | O_CREAT | O_TRUNC).get(), answer.value);
    *result.mutable_large_output() = to_wire(Blob::of(answer.value));
  }
  if (task.has_large_input()) fs::remove(folder_.input_of(task.index()));
  return result;
}

WarmProgram::Fate WarmProgram::run(Progress& progress,
                                   const std::function<void(Progress&&)>& hand_over) {
  std::vector<wire::Task>& tasks = progress.unstarted;
  const Instant started = Clock::now();
  const std::string batch = encode(tasks);
  std::string_view unsent = batch;
  std::size_t answered = 0;
  const auto conclude = [&](Fate fate) {
    tasks.erase(tasks.begin(), tasks.begin() + static_cast<std::ptrdiff_t>(answered));
    return fate;
  };

  try {
    for (bool patient = tasks.size() > 1; exchange(unsent, patient ? int(patience / 1ms) : -1);) {
      while (const auto body = incoming_.next()) {
        const slot::Frame frame = slot::parse(*body);
        if (frame.kind == slot::Kind::batch_end && answered > 0) return conclude(Fate::alive);
        if (answered == tasks.size()) continue;  // of a task that has been handed over
        progress.results.push_back(result_of(tasks[answered], frame));
        ++answered;
      }
      if (!patient || Clock::now() - started < patience || answered == tasks.size()) continue;
      patient = false;
      const auto behind = tasks.begin() + static_cast<std::ptrdiff_t>(answered) + 1;
      hand_over({.stay = progress.stay,
                 .results = std::exchange(progress.results, {}),
                 .unstarted = {std::move_iterator(behind), std::move_iterator(tasks.end())},
                 .slot_is_free = false});
      tasks.erase(behind, tasks.end());
    }
  } catch (const Error& error) {
    conclude(Fate::misbehaved);
    if (error.code() != ErrorCode::protocol) throw;
    if (tasks.empty()) return Fate::misbehaved;
    progress.results.push_back(failure_of(
        tasks[0], std::string("the program broke the slot's protocol: ") + error.what(), started));
    tasks.erase(tasks.begin());
    return Fate::misbehaved;
  }

  conclude(Fate::exited);
  const TaskExit exit = sandbox_.wait();
  if (tasks.empty()) return Fate::exited;
  const char* silent = "the program ended without answering; it must call p2hp::serve";
  progress.results.push_back(
      failure_of(tasks[0], exit.failure.empty() ? silent : exit.failure, started));
  progress.results.back().set_error_tail(exit.error_tail);
  tasks.erase(tasks.begin());
  return Fate::exited;
}

}  // namespace p2hp::worker

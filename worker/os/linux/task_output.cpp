#include "worker/os/linux/task_output.hpp"

#include <cerrno>

namespace p2hp::worker {
namespace {

constexpr std::size_t error_tail_size = 4096;

using Buffer = std::array<char, 65536>;

std::string_view read_piece(const Pipe& pipe, Buffer& buffer) {
  const ssize_t size = ::read(pipe.reader.get(), buffer.data(), buffer.size());
  if (size < 0 && errno == EAGAIN) return {};
  return {buffer.data(), static_cast<std::size_t>(checked(size, "cannot read a task's output"))};
}

}  // namespace

// The writing ends stay open here too: a task ends with its process, not with its pipes.
TaskOutput::TaskOutput(const SandboxOptions& options, Descriptor spool)
    : options_(options), spool_(std::move(spool)) {
  for (const Pipe* pipe : {&output_pipe_, &error_pipe_}) {
    checked(::fcntl(pipe->reader.get(), F_SETFL, O_NONBLOCK), "cannot set up a pipe");
  }
}

bool TaskOutput::read_output() {
  Buffer buffer;
  std::string_view piece = read_piece(output_pipe_, buffer);
  const std::uint64_t room = options_.output_limit - output_size_;
  if (piece.size() > room) {
    over_limit_ = true;
    piece = piece.substr(0, room);
  }
  output_size_ += piece.size();
  if (output_size_ <= options_.inline_output) {
    report_.output.append(piece);
    return !piece.empty();
  }
  try {
    write_all(spool_.get(), std::exchange(report_.output, {}));
    write_all(spool_.get(), piece);
  } catch (const Error& error) {
    throw Error(error.code(), std::string("cannot keep a task's output: ") + error.what());
  }
  report_.spooled = true;
  return !piece.empty();
}

bool TaskOutput::read_error() {
  Buffer buffer;
  const std::string_view piece = read_piece(error_pipe_, buffer);
  std::string& tail = report_.error_tail.append(piece);
  if (tail.size() > error_tail_size) tail.erase(0, tail.size() - error_tail_size);
  return !piece.empty();
}

TaskReport TaskOutput::finish() {
  while (read_output()) continue;
  while (read_error()) continue;
  if (over_limit_) {
    report_.failure =
        "printed more than the limit of " + std::to_string(options_.output_limit) + " bytes";
  }
  return std::move(report_);
}

}  // namespace p2hp::worker

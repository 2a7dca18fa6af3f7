#include "worker/os/linux/task_output.hpp"

#include <cerrno>

namespace p2hp::worker {

// The writing end stays open here too: a task ends with its process, not with its pipes.
StreamRecord::StreamRecord(Descriptor spool, std::size_t inline_size, std::uint64_t limit)
    : spool_(std::move(spool)), inline_size_(inline_size), limit_(limit) {
  checked(::fcntl(pipe_.reader.get(), F_SETFL, O_NONBLOCK), "cannot set up a pipe");
}

bool StreamRecord::read() {
  std::array<char, 65536> buffer;
  const ssize_t size = ::read(pipe_.reader.get(), buffer.data(), buffer.size());
  if (size == 0 || (size < 0 && errno == EAGAIN)) return false;
  const std::string_view piece(buffer.data(), checked(size, "cannot read a task's output"));
  size_ += piece.size();
  if (size_ > inline_size_) go_live();
  if (live_) write(piece);
  tail_.append(piece.substr(piece.size() - std::min(piece.size(), inline_size_)));
  if (tail_.size() > inline_size_) tail_.erase(0, tail_.size() - inline_size_);
  return true;
}

void StreamRecord::go_live() {
  if (!std::exchange(live_, true)) write(tail_);
}

void StreamRecord::write(std::string_view bytes) {
  bytes = bytes.substr(0, limit_ - written_);
  try {
    write_all(spool_.get(), bytes);
  } catch (const Error& error) {
    throw Error(error.code(), std::string("cannot keep a task's output: ") + error.what());
  }
  written_ += bytes.size();
}

void StreamRecord::mark_gap() {
  if (!over_limit()) return;
  const std::string ending =
      "\n[... the middle of " + std::to_string(size_) + " bytes is left out ...]\n" + tail_;
  written_ -= std::min<std::uint64_t>(written_, ending.size());
  checked(::lseek(spool_.get(), static_cast<off_t>(written_), SEEK_SET),
          "cannot keep a task's output");
  write(ending);
}

Spooled StreamRecord::spooled() const {
  if (written_ == 0) return Spooled::nothing;
  return size_ > inline_size_ ? Spooled::all : Spooled::copy;
}

TaskOutput::TaskOutput(const SandboxOptions& options, TaskDescriptors& descriptors)
    : output(std::move(descriptors.output_spool), options.inline_output, options.output_limit),
      error(std::move(descriptors.error_spool), limits::error_text, options.error_limit) {}

TaskReport TaskOutput::finish() {
  while (output.read()) continue;
  while (error.read()) continue;
  error.mark_gap();
  TaskReport report{.output_spooled = output.spooled(), .error_spooled = error.spooled()};
  if (report.output_spooled != Spooled::all) report.exit.output = output.take_tail();
  report.exit.error_tail = error.take_tail();
  return report;
}

}  // namespace p2hp::worker

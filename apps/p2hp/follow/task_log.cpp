#include "apps/p2hp/follow/task_log.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "apps/p2hp/follow/job_report.hpp"
#include "apps/p2hp/output/harmless.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

/// Passes on in pieces the bytes of the file, or else of the text, from `first` up to `end`.
void for_each_piece(const std::string& text, const fs::path& file, std::uint64_t first,
                    std::uint64_t end, const std::function<void(std::string_view)>& take) {
  if (file.empty()) return take(std::string_view(text).substr(first, end - first));
  const Descriptor source = open_file(file, O_RDONLY);
  checked(::lseek(source.get(), off_t(first), SEEK_SET), "cannot read a task's output");
  std::vector<char> buffer(transfer::chunk_size);
  for (std::size_t size = 1; first < end && size > 0; first += size) {
    size = read_some(source.get(),
                     {buffer.data(), std::min<std::uint64_t>(buffer.size(), end - first)});
    take({buffer.data(), size});
  }
}

}  // namespace

void LogWriter::write(TaskIndex index, Stream stream, const std::string& piece) {
  if (piece.empty()) return;
  const bool out = stream == Stream::out;
  if (form_ == Form::json)
    return console_.out(log_event(step_, index, out ? "stdout" : "stderr", piece));
  if (form_ == Form::with_headings && std::exchange(last_task_, index) != index) {
    console_.say(fmt::format("==> task {}{} <==\n", task_number(step_, index), heading_end_));
  }
  if (out) return console_.out(console_.out_is_terminal() ? harmless(piece) : piece);
  console_.err(console_.shows_status() ? harmless(piece) : piece);
}

void LogWriter::note(TaskIndex index, const std::string& words) {
  console_.say(fmt::format("p2hp: task {} {}\n", task_number(step_, index), words));
}

wire::Peek TaskLog::peek(JobId job) const {
  wire::Peek request;
  request.set_job(number(job));
  request.set_index(index_);
  request.set_attempt(attempt_);
  request.set_output_offset(streams_[0].bytes);
  request.set_error_offset(streams_[1].bytes);
  return request;
}

void TaskLog::add(const wire::Peeked& peeked) {
  if (peeked.attempt() == 0) return;
  if (std::exchange(attempt_, peeked.attempt()) != peeked.attempt() &&
      streams_[0].bytes + streams_[1].bytes > 0) {
    flush();
    streams_ = {};
    writer_.note(index_, "has started again, on " + printable(peeked.worker()));
  }
  written(Stream::out).hasher.add(peeked.output());
  write(Stream::out, peeked.output());
  written(Stream::err).hasher.add(peeked.error());
  write(Stream::err, peeked.error());
}

void TaskLog::finish(Stream stream, const std::string& text, const fs::path& file) {
  const std::uint64_t size = file.empty() ? text.size() : fs::file_size(file);
  std::uint64_t first = written(stream).bytes;
  if (first > 0) {
    Hasher start;
    for_each_piece(text, file, 0, std::min(first, size), [&](auto piece) { start.add(piece); });
    if (start.finish() != written(stream).hasher.finish()) {
      first = 0;
      writer_.write(index_, stream, std::exchange(written(stream).held_back, {}));
      if (size > 0) {
        writer_.note(index_, fmt::format("has a result with another standard {}, which follows",
                                         stream == Stream::out ? "output" : "error"));
      }
    }
  }
  for_each_piece(text, file, first, size, [&](auto piece) { write(stream, piece); });
  writer_.write(index_, stream, std::exchange(written(stream).held_back, {}));
}

void TaskLog::flush() {
  for (const Stream stream : {Stream::out, Stream::err}) {
    writer_.write(index_, stream, std::exchange(written(stream).held_back, {}));
  }
}

void TaskLog::write(Stream stream, std::string_view bytes) {
  Written& so_far = written(stream);
  so_far.bytes += bytes.size();
  std::string piece = so_far.held_back.append(bytes);
  so_far.held_back = take_unfinished_end(piece);
  writer_.write(index_, stream, piece);
}

}  // namespace p2hp::cli

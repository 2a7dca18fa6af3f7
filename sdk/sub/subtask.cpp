#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "sdk/sub/attempt.hpp"

namespace p2hp {
namespace {

using sdk::check_size;
using sdk::Program;
using slot::Kind;

/// Progress is told when it has changed by this much, or at all after this long.
constexpr double progress_step = 0.01;
constexpr Duration progress_interval = 100ms;

std::string_view checked_name(std::string_view name) {
  if (name.size() <= limits::path_bytes) return name;
  throw Error(ErrorCode::invalid,
              "the name \"" + std::string(name.substr(0, 40)) + "...\" is too long");
}

void send_content(SlotSocket& socket, const Descriptor& file) {
  std::vector<char> buffer(slot::part_bytes);
  try {
    for (std::uint64_t total = 0; const std::size_t size = read_some(file.get(), buffer);) {
      check_size(total += size, "the output file");
      socket.send_parts({buffer.data(), size});
    }
  } catch (const Error&) {
    socket.send({Kind::drop_parts});
    throw;
  }
}

}  // namespace

std::string_view Subtask::shared(const std::string& name) const {
  Program& program = attempt_->program;
  const std::scoped_lock lock(program.mutex);
  if (const auto known = program.shared.find(name); known != program.shared.end()) {
    return known->second;
  }
  const fs::path path = program.folder / slot::shared_file(name);
  if (std::error_code missing; !fs::is_regular_file(path, missing)) {
    throw Error(ErrorCode::not_found, "the job has no shared data named \"" + name + "\"");
  }
  return program.shared[name] = read_file(path);
}

fs::path Subtask::file(const std::string& name) const {
  Program& program = attempt_->program;
  const std::scoped_lock lock(program.mutex);
  const std::string_view own = program.socket.ask({Kind::input_file, 0, checked_name(name)}).value;
  return own.empty() ? program.folder / name : program.handed_folder / own;
}

void Subtask::output_file(const std::string& name, const fs::path& path) {
  const Descriptor file = open_file(path, O_RDONLY | O_NONBLOCK);
  struct stat found{};
  if (::fstat(file.get(), &found) != 0 || !S_ISREG(found.st_mode)) {
    throw Error(ErrorCode::invalid, "the output " + path.string() + " is not a regular file");
  }
  check_size(found.st_size, "the output file");
  const slot::Frame request{Kind::output_file, (found.st_mode & S_IXUSR) != 0, checked_name(name)};
  const std::scoped_lock lock(attempt_->program.mutex);
  send_content(attempt_->program.socket, file);
  attempt_->program.socket.ask(request);
}

std::string Subtask::get(const std::string& name) {
  Program& program = attempt_->program;
  const std::scoped_lock lock(program.mutex);
  return read_file(program.handed_folder /
                   program.socket.ask({Kind::get, 0, checked_name(name)}).value);
}

void Subtask::put(const std::string& name, std::string_view value) {
  check_size(value.size(), "the value");
  const slot::Frame request{Kind::put, 0, checked_name(name)};
  const std::scoped_lock lock(attempt_->program.mutex);
  attempt_->program.socket.send_parts(value);
  attempt_->program.socket.ask(request);
}

Table Subtask::table() const {
  return {attempt_->program.table, index_};
}

void Subtask::progress(double fraction) {
  if (std::isnan(fraction)) return;
  fraction = std::clamp(fraction, 0.0, 1.0);
  const std::scoped_lock lock(attempt_->program.mutex);
  const double change = std::abs(fraction - attempt_->fraction_told);
  const Instant now = Clock::now();
  if (change == 0 || (change < progress_step && now - attempt_->told_at < progress_interval))
    return;
  attempt_->fraction_told = fraction;
  attempt_->told_at = now;
  attempt_->program.socket.send({Kind::progress, std::uint64_t(fraction * slot::whole)});
}

std::optional<std::chrono::milliseconds> Subtask::time_remaining() const {
  const std::scoped_lock lock(attempt_->program.mutex);
  if (!attempt_->end) {
    const Instant asked = Clock::now();
    const std::uint64_t left = attempt_->program.socket.ask({Kind::time_left}).number;
    attempt_->end = left == slot::no_limit ? never : asked + std::chrono::milliseconds(left);
  }
  if (*attempt_->end == never) return std::nullopt;
  return std::max(std::chrono::floor<std::chrono::milliseconds>(*attempt_->end - Clock::now()),
                  0ms);
}

void Subtask::checkpoint(std::string_view state) {
  check_size(state.size(), "the checkpoint");
  const std::scoped_lock lock(attempt_->program.mutex);
  attempt_->program.socket.send({Kind::checkpoint, 0, state});
}

std::optional<std::string_view> Subtask::resumed() const {
  Program& program = attempt_->program;
  const std::scoped_lock lock(program.mutex);
  if (!attempt_->resumed) {
    const std::string_view name = program.socket.ask({Kind::resumed}).value;
    attempt_->resumed.emplace(
        name.empty() ? std::nullopt : std::optional(read_file(program.handed_folder / name)));
  }
  return *attempt_->resumed;
}

}  // namespace p2hp

#include "apps/p2hp/output/console.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

namespace p2hp::cli {
namespace {

/// The program that reads a pipe may write to the same terminal, and gets this long to do so.
constexpr Duration time_for_the_reader = 150ms;

winsize terminal_size() {
  winsize size{};
  ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  if (size.ws_col == 0) size.ws_col = 80;
  if (size.ws_row == 0) size.ws_row = 24;
  return size;
}

std::size_t most_lines() {
  const char* terminal = std::getenv("TERM");
  const bool moves_up = terminal != nullptr && std::string_view(terminal) != "dumb";
  return moves_up ? std::max(1, terminal_size().ws_row - 1) : 1;
}

bool is_in_background() {
  const pid_t foreground = ::tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != ::getpgrp();
}

/// No letter takes more columns than bytes, so the line cannot wrap.
void cut(std::string& line, std::size_t width) {
  if (line.size() <= width) return;
  while (width > 0 && (line[width] & 0xc0) == 0x80) --width;
  line.resize(width);
}

/// A message that cannot be shown is no reason to lose results.
void write_error(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace

Console::Console(datapool::Session& session)
    : session_(session),
      shows_status_(::isatty(STDERR_FILENO) != 0),
      out_is_terminal_(::isatty(STDOUT_FILENO) != 0) {
  if (!shows_status_) return;
  struct stat out{};
  out_is_pipe_ = ::fstat(STDOUT_FILENO, &out) == 0 && S_ISFIFO(out.st_mode);
  session_.listen([this](const std::string& line) { say(line); });
}

Console::~Console() {
  session_.listen({});
  erase();
}

std::size_t Console::width() {
  return terminal_size().ws_col - 1;
}

void Console::out(std::string_view bytes) {
  if (bytes.empty()) return;
  const bool may_share_the_terminal = out_is_terminal_ || out_is_pipe_;
  if (may_share_the_terminal) {
    const std::scoped_lock lock(mutex_);
    erase();
    in_a_line_ = !bytes.ends_with('\n');
  }
  write_all(STDOUT_FILENO, bytes);  // may block for long, so not under the lock
  if (out_is_pipe_) quiet_until_ = Clock::now() + time_for_the_reader;
}

void Console::err(std::string_view text) {
  if (text.empty()) return;
  const std::scoped_lock lock(mutex_);
  erase();
  write_error(text);
  in_a_line_ = err_in_a_line_ = !text.ends_with('\n');
}

void Console::say(std::string_view lines) {
  if (lines.empty()) return;
  const std::scoped_lock lock(mutex_);
  erase();
  if (err_in_a_line_ || (in_a_line_ && out_is_terminal_ && shows_status_)) write_error("\n");
  write_error(lines);
  in_a_line_ = err_in_a_line_ = false;
}

void Console::show(std::vector<std::string> lines) {
  const std::scoped_lock lock(mutex_);
  if (!shows_status_ || in_a_line_ || Clock::now() < quiet_until_ || is_in_background()) return;
  lines.resize(std::min(lines.size(), most_lines()));
  for (std::string& line : lines) cut(line, width());
  if (lines == shown_) return;
  erase();
  shown_ = std::move(lines);
  write_error(fmt::to_string(fmt::join(shown_, "\n")));
}

void Console::erase() {
  if (shown_.size() > 1) write_error(fmt::format("\r\x1b[{}A\x1b[J", shown_.size() - 1));
  if (shown_.size() == 1) {
    write_error("\r" + std::string(std::min(shown_[0].size(), width()), ' ') + "\r");
  }
  shown_.clear();
}

}  // namespace p2hp::cli

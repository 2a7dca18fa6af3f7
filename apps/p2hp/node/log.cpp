#include "apps/p2hp/node/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "fdtp/control/text.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

constexpr std::array<std::string_view, 4> level_names = {"debug", "info", "warning", "error"};
constexpr std::array levels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                               spdlog::level::err};

constexpr std::size_t file_bytes = 4 * limits::mebibyte;
constexpr std::size_t longest_line = 4 * limits::kibibyte;
constexpr std::size_t most_queued_bytes = limits::mebibyte;
constexpr std::size_t bytes_per_line = 64;

/// What is `printable` has no other letter that JSON must escape.
std::string within_json_string(const std::string& shown) {
  std::string text;
  for (const char letter : shown) {
    if (letter == '"' || letter == '\\') text += '\\';
    text += letter;
  }
  return text;
}

spdlog::sink_ptr sink_for(const fs::path& file) {
  if (file.empty()) return std::make_shared<spdlog::sinks::stderr_sink_st>();
  return std::make_shared<spdlog::sinks::rotating_file_sink_st>(file, file_bytes, 1);
}

}  // namespace

LogLevel log_level_named(const std::string& word) {
  const auto* name = std::ranges::find(level_names, word.empty() ? "info" : in_lower_case(word));
  if (name != level_names.end()) return LogLevel(name - level_names.begin());
  throw Error(ErrorCode::invalid,
              "there is no log level " + in_quotes(word) + "; say debug, info, warning or error");
}

bool is_json_format(const std::string& word) {
  const std::string format = in_lower_case(word);
  if (format.empty() || format == "text" || format == "json") return format == "json";
  throw Error(ErrorCode::invalid,
              "there is no log format " + in_quotes(word) + "; say text or json");
}

class NodeLog::State {
 public:
  State(const fs::path& file, LogLevel least, bool in_json)
      : logger_("p2hp", sink_for(file)), least_(least), in_json_(in_json) {
    logger_.set_level(spdlog::level::debug);
    logger_.set_pattern(
        in_json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":"%v"})"
                : "%Y-%m-%d %H:%M:%S.%e [%l] %v",
        in_json ? spdlog::pattern_time_type::utc : spdlog::pattern_time_type::local);
    // A log that cannot be written, on a full disk say, has nowhere to say so.
    logger_.set_error_handler([](const std::string&) {});
  }

  void write(const LogLine& line) {
    if (line.level < least_) return;
    const std::scoped_lock lock(mutex_);
    if (queued_bytes_ >= most_queued_bytes) {
      ++left_out_;
      return;
    }
    queue_.push_back({spdlog::log_clock::now(), {line.text.substr(0, longest_line), line.level}});
    queued_bytes_ += queue_.back().line.text.size() + bytes_per_line;
    if (!std::exchange(is_writing_, true)) thread_ = std::jthread([this] { drain(); });
  }

  void flush() {
    std::unique_lock lock(mutex_);
    drained_.wait(lock, [this] { return !is_writing_; });
  }

 private:
  struct Entry {
    spdlog::log_clock::time_point time;
    LogLine line;
  };

  void drain() {
    std::unique_lock lock(mutex_);
    while (!queue_.empty()) {
      std::vector<Entry> entries = std::exchange(queue_, {});
      queued_bytes_ = 0;
      if (const std::uint64_t count = std::exchange(left_out_, 0)) {
        entries.push_back({spdlog::log_clock::now(),
                           {std::to_string(count) + " lines were left out: the log is not read or "
                                                    "written fast enough",
                            LogLevel::warning}});
      }
      lock.unlock();
      for (const auto& [time, line] : entries) {
        const std::string shown = printable(line.text);
        logger_.log(time, {}, levels.at(std::size_t(line.level)),
                    in_json_ ? within_json_string(shown) : shown);
      }
      logger_.flush();
      lock.lock();
    }
    is_writing_ = false;
    drained_.notify_all();
  }

  spdlog::logger logger_;
  LogLevel least_;
  bool in_json_;
  std::mutex mutex_;
  std::condition_variable drained_;
  std::vector<Entry> queue_;
  std::size_t queued_bytes_ = 0;
  std::uint64_t left_out_ = 0;
  bool is_writing_ = false;
  std::jthread thread_;
};

NodeLog::NodeLog(const fs::path& file, LogLevel least, bool in_json)
    : state_(std::make_unique<State>(file, least, in_json)) {}

NodeLog::~NodeLog() = default;

void NodeLog::write(const LogLine& line) {
  state_->write(line);
}

void NodeLog::flush() {
  state_->flush();
}

}  // namespace p2hp::cli

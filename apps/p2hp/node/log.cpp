#include "apps/p2hp/node/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

Log log_to(spdlog::sink_ptr sink) {
  const auto logger = std::make_shared<spdlog::logger>("p2hp", std::move(sink));
  logger->set_pattern("%Y-%m-%d %H:%M:%S.%e %v");
  logger->flush_on(spdlog::level::info);
  // A log that cannot be written, on a full disk say, has nowhere to say so.
  logger->set_error_handler([](const std::string&) {});
  return [logger](const std::string& text) { logger->info("{}", printable(text)); };
}

}  // namespace

Log log_to_standard_error() {
  return log_to(std::make_shared<spdlog::sinks::stderr_sink_mt>());
}

Log log_to_file(const fs::path& path) {
  return log_to(
      std::make_shared<spdlog::sinks::rotating_file_sink_mt>(path, 4 * limits::mebibyte, 1));
}

}  // namespace p2hp::cli

#include "fdtp/schema/groups.hpp"

#include <fmt/format.h>
#include <strings.h>
#include <p2hp/error.hpp>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "fdtp/identity/certificates.hpp"
#include "fdtp/schema/gangs.hpp"
#include "fdtp/schema/job_spec.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp {
namespace {

constexpr int last_signal = 31;  // the real-time ones have no names

wire::Result failure(TaskIndex index, wire::Result::Cause cause, std::string text) {
  wire::Result result;
  result.set_index(index);
  result.set_cause(cause);
  result.set_failure(std::move(text));
  return result;
}

bool is_plain_command(const wire::JobSpec& spec) {
  return !has_inputs(spec) && spec.array().empty() && spec.retries() == 0 &&
         spec.checkpoints().empty() && spec.checking().ByteSizeLong() == 0 &&
         spec.previous() == 0 && spec.stop_after() == 0;
}

bool is_fatal(int signal) {
  constexpr std::array others = {SIGCHLD, SIGCONT, SIGSTOP, SIGTSTP,
                                 SIGTTIN, SIGTTOU, SIGURG,  SIGWINCH};
  return std::ranges::find(others, signal) == others.end();
}

}  // namespace

void pin_to(wire::JobSpec& spec, std::span<const std::string> workers) {
  wire::Group& group = *spec.mutable_group();
  group.set_size(workers.size());
  group.mutable_workers()->Assign(workers.begin(), workers.end());
  spec.clear_retries();
}

void check_group(const wire::JobSpec& spec) {
  const wire::Group& group = spec.group();
  const auto require = [](bool holds, const std::string& complaint) {
    if (!holds) throw Error(ErrorCode::invalid, "a process group " + complaint);
  };
  require(group.size() > 0 && group.size() <= limits::group_size,
          fmt::format("has 1 to {} processes", limits::group_size));
  require(group.workers().empty() || std::cmp_equal(group.workers_size(), group.size()),
          "names one worker for each process");
  for (const std::string& worker : group.workers()) check_member_name(worker);
  require(is_plain_command(spec),
          "runs one command once on each worker: it takes no array, list, subtasks, retries, "
          "checkpoints, checking or steps");
  require(!group.hurried() || spec.needs().cores() <= 1, "that is hurried takes one core on each");
  require(group.kept_millis() <= limits::longest_millis, "is kept for at most ten years");
  if (group.has_gang()) {
    require(
        group.size() <= limits::ranks && std::cmp_equal(group.gang().domains_size(), group.size()),
        fmt::format("that is a gang has at most {} ranks, each with a domain", limits::ranks));
    require(!group.hurried() && !group.diagnostic() && group.tool().empty(),
            "that is a gang waits for its slots, and runs a command");
    require(group.gang().ByteSizeLong() <= 64 * limits::kibibyte, "has too many relays");
  }
  require(group.signals().empty(), "gets its signals once it has been started");
  require(group.tool().empty() || spec.ByteSizeLong() <= limits::listing_bytes,
          fmt::format("has at most {} MiB of names", limits::listing_bytes / limits::mebibyte));
}

wire::Result not_started(TaskIndex index, std::string_view why) {
  return failure(index, wire::Result::NOT_STARTED, fmt::format("not started: {}", why));
}

wire::Result lost(TaskIndex index, std::string_view why) {
  return failure(index, wire::Result::LOST, fmt::format("lost: {}", why));
}

wire::Result killed_by(TaskIndex index, int signal) {
  wire::Result result =
      failure(index, wire::Result::FAULT,
              fmt::format("killed by signal {} ({})", signal, ::strsignal(signal)));
  result.set_signal(signal);
  return result;
}

int signal_named(std::string_view name) {
  const std::string text(name);
  const std::size_t prefix = ::strncasecmp(text.c_str(), "SIG", 3) == 0 ? 3 : 0;
  for (int signal = 1; signal <= last_signal && text.find('\0') == std::string::npos; ++signal) {
    if (::strcasecmp(&text[prefix], ::sigabbrev_np(signal)) == 0 ||
        parse_number<int>(name) == signal)
      return signal;
  }
  throw Error(ErrorCode::invalid,
              fmt::format("{} is no signal; give one such as SIGINT, TERM or 9", in_quotes(name)));
}

std::string signal_name(int signal) {
  return is_signal(signal) ? std::string("SIG") + ::sigabbrev_np(signal) : std::to_string(signal);
}

bool is_signal(std::uint32_t number) {
  return number >= 1 && number <= last_signal;
}

int first_fatal(std::span<const std::uint32_t> signals) {
  const auto found = std::ranges::find_if(signals, is_fatal);
  return found == signals.end() ? 0 : int(*found);
}

}  // namespace p2hp

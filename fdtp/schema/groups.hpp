#pragma once

#include <span>
#include <string>
#include <string_view>

#include "fdtp/schema/jobs.pb.h"
#include "fdtp/values/ids.hpp"
#include "fdtp/values/time.hpp"

/// What a process group is, for every role that meets one: a job whose task i runs once, on the
/// i-th of its workers and nowhere else.
namespace p2hp {

namespace limits {
inline constexpr std::size_t group_size = 100'000;
inline constexpr int group_signals = 1000;
}  // namespace limits

/// Makes the job a process group.
void pin_to(wire::JobSpec& spec, std::span<const std::string> workers);

/// Part of `check_job_spec`. The workers' names may be left out, as they are for a worker.
void check_group(const wire::JobSpec& spec);

/// The results of processes that have none of their own. `why` is a clause about "the worker".
wire::Result not_started(TaskIndex index, std::string_view why);
wire::Result lost(TaskIndex index, std::string_view why);
wire::Result killed_by(TaskIndex index, int signal);

/// "SIGINT", "int" or "2". Throws for anything else.
int signal_named(std::string_view name);
std::string signal_name(int signal);
bool is_signal(std::uint32_t number);

/// The first of these that ends a process that has not arranged otherwise, and so one that has yet
/// to start; or 0.
int first_fatal(std::span<const std::uint32_t> signals);

}  // namespace p2hp

#include "fdtp/schema/job_spec.hpp"

#include <fmt/format.h>
#include <p2hp/error.hpp>

#include "fdtp/schema/conversions.hpp"
#include "fdtp/schema/listing.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp {
namespace {

template <typename... Values>
void require(bool holds, fmt::format_string<Values...> complaint, Values&&... values) {
  if (holds) return;
  throw Error(ErrorCode::invalid, fmt::format(complaint, std::forward<Values>(values)...));
}

void check_array(const Array& array) {
  require(std::size_t(array.size()) <= limits::array_parts, "an array has at most {} parts",
          limits::array_parts);
  std::uint64_t total = 0;
  for (const wire::Progression& part : array) {
    require(part.count() > 0 && part.step() > 0, "a part of the array is empty");
    require(part.count() <= limits::tasks_per_job - total, "a job has at most {} tasks",
            limits::tasks_per_job);
    total += part.count();
    std::int64_t last = 0;
    std::uint64_t span = 0;
    require(!__builtin_mul_overflow(part.count() - 1, part.step(), &span) &&
                !__builtin_add_overflow(part.first(), span, &last),
            "the array's numbers do not fit in 64 bits");
  }
}

}  // namespace

void check_job_spec(const wire::JobSpec& spec) {
  require(spec.command_size() > 0 && !spec.command(0).empty(), "the job has no command");
  std::size_t bytes = 0;
  for (const std::string& argument : spec.command()) {
    require(argument.find('\0') == std::string::npos, "the command holds a NUL character");
    bytes += argument.size() + 1;
  }
  require(bytes <= limits::command_bytes, "the command is longer than {} bytes",
          limits::command_bytes);
  require(spec.name().size() <= limits::name_bytes, "the job's name is longer than {} bytes",
          limits::name_bytes);
  require(spec.retries() <= limits::retries, "a job has at most {} retries", limits::retries);
  require(!spec.warm() || spec.array().empty(), "a subtask program takes inputs, not an array");
  check_array(spec.array());
  check_files(spec.files());
}

std::uint64_t initial_tasks(const wire::JobSpec& spec) {
  if (spec.array().empty()) return spec.warm() ? 0 : 1;
  std::uint64_t total = 0;
  for (const wire::Progression& part : spec.array()) total += part.count();
  return total;
}

wire::JobTasks job_tasks(JobId job, const RangeSet& tasks) {
  wire::JobTasks message;
  message.set_job(number(job));
  *message.mutable_tasks() = to_wire(tasks);
  return message;
}

wire::JobEnded job_ended(JobId job) {
  wire::JobEnded message;
  message.set_job(number(job));
  return message;
}

std::int64_t array_value(const Array& array, TaskIndex index) {
  for (const wire::Progression& part : array) {
    if (index < part.count()) return std::int64_t(part.first() + index * part.step());
    index -= part.count();
  }
  return std::int64_t(index);
}

}  // namespace p2hp

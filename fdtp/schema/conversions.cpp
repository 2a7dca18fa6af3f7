#include "fdtp/schema/conversions.hpp"

#include <algorithm>
#include <array>

#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp {
namespace {

constexpr std::array<std::string_view, wire::Role_ARRAYSIZE> role_names = {
    "stranger", "owner", "user", "worker", "dispatcher", "monitor", "datapool"};

}  // namespace

wire::Ranges to_wire(const RangeSet& tasks) {
  wire::Ranges ranges;
  TaskIndex position = 0;
  for (const Range range : tasks.ranges()) {
    ranges.add_steps(range.first - position);
    ranges.add_steps(range.size());
    position = range.end;
  }
  return ranges;
}

RangeSet from_wire(const wire::Ranges& ranges) {
  RangeSet tasks;
  TaskIndex position = 0;
  bool in_run = false;
  for (const std::uint64_t step : ranges.steps()) {
    if (step > limits::tasks_per_job - position) {
      throw Error(ErrorCode::protocol, "a range lies past the last task that a job can have");
    }
    if (in_run) tasks.add(Range{position, position + step});
    position += step;
    in_run = !in_run;
  }
  if (in_run) throw Error(ErrorCode::protocol, "a range has no length");
  return tasks;
}

wire::Blob to_wire(const Blob& blob) {
  wire::Blob sent;
  sent.set_digest(std::string(blob.digest.bytes()));
  sent.set_size(blob.size);
  return sent;
}

Blob from_wire(const wire::Blob& blob) {
  return {Digest::from_bytes(blob.digest()), blob.size()};
}

wire::Failure to_wire(const Error& error) {
  wire::Failure failure;
  failure.set_code(static_cast<std::uint32_t>(error.code()));
  failure.set_message(error.what());
  return failure;
}

Error from_wire(const wire::Failure& failure) {
  const bool known = failure.code() <= static_cast<std::uint32_t>(ErrorCode::protocol);
  return {known ? static_cast<ErrorCode>(failure.code()) : ErrorCode::failed,
          printable(std::string_view(failure.message()).substr(0, limits::error_text))};
}

std::string role_name(wire::Role role) {
  return std::string(role_names[wire::Role_IsValid(role) ? role : wire::STRANGER]);
}

wire::Role role_named(std::string_view name) {
  const auto found = std::ranges::find(role_names, name);
  return found == role_names.end() ? wire::STRANGER : wire::Role(found - role_names.begin());
}

}  // namespace p2hp

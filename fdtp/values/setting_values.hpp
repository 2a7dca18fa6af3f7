#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fdtp/values/text.hpp"
#include "fdtp/values/time.hpp"

/// The values of a PC's preferences and of a group's settings, as people write them. Each reader
/// throws, and says what is expected, if the value makes no sense.
namespace p2hp {

bool read_choice(const std::string& value);
unsigned read_percent(const std::string& value);
Duration read_time(const std::string& value);
/// Of memory or disk.
std::uint64_t read_space(const std::string& value);

/// Each is empty for "all" or "unlimited".
std::optional<unsigned> read_cores(const std::string& value);
std::optional<std::uint64_t> read_bandwidth(const std::string& value);
std::vector<std::string> read_users(const std::string& value);

void check_tag(const std::string& tag, std::size_t most_bytes);

/// "3 min", "1 h 30 min", "250 ms": exact, and as `parse_duration` reads it.
std::string exact_duration_text(Duration time);

}  // namespace p2hp

#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

/// Sizes and lengths of time as people write them. The parsers throw for anything else, and for 0.
namespace p2hp {

/// "500M", "1.5 GiB", "2gb". Units are powers of 1,024, and one must be given.
std::uint64_t parse_size(std::string_view text);

/// "250ms", "90s", "1.5h", "1h30m", "7d"; at most ten years.
std::chrono::milliseconds parse_duration(std::string_view text);

/// "512 B", "1.5 GiB"
std::string size_text(std::uint64_t bytes);

/// "12 ms", "3.5 s", "4 min 10 s", "2 h 5 min", "3 d 1 h"
std::string duration_text(std::chrono::duration<double> time);

}  // namespace p2hp

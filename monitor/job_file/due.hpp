#pragma once

#include <chrono>
#include <string_view>

namespace p2hp::monitor {

/// How long it is from `now` until a deadline as people write it: "2h"; "07:00", the next time that
/// local clocks show it; "2027-03-01 07:00", local unless it ends in "Z" or an offset; or
/// "2027-03-01", the end of that day. Throws for one that has passed.
std::chrono::milliseconds time_until(std::string_view deadline,
                                     std::chrono::system_clock::time_point now);

}  // namespace p2hp::monitor

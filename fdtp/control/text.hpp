#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "fdtp/values/text.hpp"

/// A `string` field must hold UTF-8, while names and outputs in a pool are any bytes.
namespace p2hp::control {

/// UTF-8 without a NUL.
bool is_text(std::string_view bytes);

/// Each byte that is not UTF-8 becomes U+FFFD.
std::string as_text(std::string_view bytes);

/// "2027-03-01T07:00:00Z", from seconds since 1970.
std::string iso_date(std::int64_t seconds);
std::int64_t seconds_of(const std::string& iso_date);

}  // namespace p2hp::control

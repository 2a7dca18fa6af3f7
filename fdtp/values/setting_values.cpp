#include "fdtp/values/setting_values.hpp"

#include <fmt/format.h>
#include <p2hp/error.hpp>

#include <algorithm>
#include <array>
#include <sstream>

#include "fdtp/identity/certificates.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/quantities.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp {
namespace {

using Value = const std::string&;

constexpr unsigned most_cores = 8192;

/// Less is a slip, such as 4M for 4G, with which nothing would run or arrive.
constexpr std::uint64_t least_space = 16 * limits::mebibyte;
constexpr std::uint64_t least_bandwidth = 1024;

Error refusal(Value value, std::string_view expected) {
  return {ErrorCode::invalid, fmt::format("{} is not {}", in_quotes(value), expected)};
}

std::string_view without_ending(std::string_view text, std::string_view ending) {
  if (text.ends_with(ending)) text.remove_suffix(ending.size());
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

std::uint64_t read_size(std::string_view value, std::uint64_t least) {
  std::uint64_t bytes = 0;
  try {
    bytes = parse_size(value);
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("{}; the least is {}", error.what(), size_text(least)));
  }
  if (bytes < least) throw refusal(std::string(value), "enough; the least is " + size_text(least));
  return bytes;
}

}  // namespace

bool read_choice(Value value) {
  const std::string word = in_lower_case(value);
  if (word == "yes" || word == "on" || word == "true") return true;
  if (word == "no" || word == "off" || word == "false") return false;
  throw refusal(value, "yes or no");
}

unsigned read_percent(Value value) {
  const auto percent = parse_number<unsigned>(without_ending(value, "%"));
  if (!percent || *percent < 1 || *percent > 100)
    throw refusal(value, "a percentage from 1 to 100");
  return *percent;
}

std::optional<unsigned> read_cores(Value value) {
  if (in_lower_case(value) == "all") return std::nullopt;
  const auto cores = parse_number<unsigned>(value);
  if (cores && *cores >= 1 && *cores <= most_cores) return cores;
  throw refusal(value,
                fmt::format("all or a number from 1 to {}; `p2hp pause` lends none", most_cores));
}

std::uint64_t read_space(Value value) {
  return read_size(value, least_space);
}

Duration read_time(Value value) {
  try {
    return parse_duration(value);
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("{}; the least is 1 ms", error.what()));
  }
}

std::optional<std::uint64_t> read_bandwidth(Value value) {
  if (in_lower_case(value) == "unlimited") return std::nullopt;
  if (value.ends_with("b/s") && value != in_lower_case(value)) {
    throw refusal(value, "clear: it may mean bits; give bytes a second, such as 2M");
  }
  return read_size(without_ending(value, "/s"), least_bandwidth);
}

std::vector<std::string> read_users(Value value) {
  if (in_lower_case(value) == "all") return {};
  std::string spaced = value;
  std::ranges::replace(spaced, ',', ' ');
  std::istringstream names(spaced);
  std::vector<std::string> users;
  for (std::string name; users.size() <= limits::preference_values && names >> name;) {
    check_member_name(name);
    if (std::ranges::count(users, name) == 0) users.push_back(name);
  }
  if (!users.empty() && users.size() <= limits::preference_values) return users;
  throw refusal(value,
                fmt::format("all, or 1 to {} names such as ann,bob", limits::preference_values));
}

void check_tag(Value tag, std::size_t most_bytes) {
  if (!tag.empty() && tag.size() <= most_bytes && printable(tag) == tag &&
      tag.find_first_of(" ,") == std::string::npos) {
    return;
  }
  throw Error(ErrorCode::invalid,
              fmt::format("the tag {} must be one word of at most {} bytes, without commas",
                          in_quotes(tag), most_bytes));
}

std::string exact_duration_text(Duration time) {
  constexpr std::array<std::pair<Duration, std::string_view>, 5> units = {
      {{24h, "d"}, {1h, "h"}, {1min, "min"}, {1s, "s"}, {1ms, "ms"}}};
  std::string text;
  for (const auto& [unit, name] : units) {
    if (time >= unit) text += fmt::format("{}{} {}", text.empty() ? "" : " ", time / unit, name);
    time %= unit;
  }
  return text;
}

}  // namespace p2hp

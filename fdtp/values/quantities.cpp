#include "fdtp/values/quantities.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <p2hp/error.hpp>

#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp {
namespace {

using Units = std::map<std::string, double, std::less<>>;

std::string_view take_while(std::string_view& text, std::string_view letters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(letters));
  text.remove_prefix(taken.size());
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return taken;
}

/// The sum of numbers that each have a unit; 0 if the text is anything else.
double sum_of(std::string_view written, const Units& units) {
  const std::string lower = in_lower_case(written);
  std::string_view text = lower;
  take_while(text, " ");
  double sum = 0;
  while (!text.empty()) {
    const auto count = parse_number<double>(take_while(text, "0123456789."));
    const auto unit = units.find(take_while(text, "abcdefghijklmnopqrstuvwxyz"));
    if (!count || unit == units.end()) return 0;
    sum += *count * unit->second;
  }
  return sum;
}

}  // namespace

std::uint64_t parse_size(std::string_view text) {
  Units units = {{"b", 1}};
  double bytes = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    units[prefix] = units[prefix + "b"] = units[prefix + "ib"] = bytes *= 1024;
  }
  const double size = sum_of(text, units);
  if (size >= 1 && size <= bytes * 1024) return std::uint64_t(size);
  throw Error(ErrorCode::invalid, in_quotes(text) + " is not a size such as 500M or 4G");
}

std::chrono::milliseconds parse_duration(std::string_view text) {
  const Units units = {{"ms", 1},     {"s", 1e3},    {"sec", 1e3},  {"m", 60e3},
                       {"min", 60e3}, {"h", 3600e3}, {"d", 86400e3}};
  const double millis = sum_of(text, units);
  if (millis > limits::longest_millis) {
    throw Error(ErrorCode::invalid, in_quotes(text) + " is longer than the limit of ten years");
  }
  if (millis >= 1) return std::chrono::milliseconds(std::llround(millis));
  throw Error(ErrorCode::invalid, in_quotes(text) + " is not a time such as 90s, 30m, 24h or 7d");
}

std::string size_text(std::uint64_t bytes) {
  constexpr std::array units = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto size = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; size >= 1024; ++unit) size /= 1024;
  return fmt::format("{:.{}f} {}", size, unit == 0 ? 0 : 1, units[unit]);
}

std::string duration_text(std::chrono::duration<double> time) {
  const double exact = std::clamp(time.count(), 0.0, 1e15);
  if (exact < 0.9995) return fmt::format("{:.0f} ms", exact * 1000);
  if (exact < 9.95) return fmt::format("{:.1f} s", exact);
  const long long seconds = std::llround(exact);
  if (seconds < 60) return fmt::format("{} s", seconds);
  if (seconds < 3600) return fmt::format("{} min {} s", seconds / 60, seconds % 60);
  if (seconds < 86400) return fmt::format("{} h {} min", seconds / 3600, seconds / 60 % 60);
  return fmt::format("{} d {} h", seconds / 86400, seconds / 3600 % 24);
}

}  // namespace p2hp

#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace p2hp {

/// Someone else's text, safe to show: control characters and broken UTF-8 become \xNN.
std::string printable(std::string_view text);

/// The same between quotation marks, cut short if it is long. For naming a value in a message.
std::string in_quotes(std::string_view text);

/// ASCII letters only.
std::string in_lower_case(std::string_view text);
std::string in_upper_case(std::string_view text);

/// Without the spaces and tabs around it.
std::string_view trimmed(std::string_view text);

/// Empty unless all of the text is one decimal number that fits.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace p2hp

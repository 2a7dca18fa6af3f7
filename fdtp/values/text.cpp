#include "fdtp/values/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cwchar>
#include <locale>

namespace p2hp {
namespace {

/// C1 controls, line separators, and what changes the direction of the text after it.
bool starts_with_wide_control(std::string_view text) {
  const auto is_within = [&](std::string_view first, std::string_view last) {
    const std::string_view letter = text.substr(0, first.size());
    return first <= letter && letter <= last;
  };
  return is_within("\xc2\x80", "\xc2\x9f") || is_within("\xe2\x80\xa8", "\xe2\x80\xae") ||
         is_within("\xe2\x81\xa6", "\xe2\x81\xa9");
}

/// The bytes of the first letter; 0 if it is not UTF-8.
std::size_t letter_size(std::string_view text) {
  if (static_cast<unsigned char>(text[0]) < 0x80) return 1;
  const bool is_surrogate = text[0] == '\xed' && text >= "\xed\xa0";  // which g++ 12 lets through
  if (is_surrogate) return 0;
  using Utf8 = std::codecvt<char32_t, char8_t, std::mbstate_t>;
  std::mbstate_t state{};
  const std::string_view most = text.substr(0, 4);
  const std::u8string units(most.begin(), most.end());
  return std::use_facet<Utf8>(std::locale::classic())
      .length(state, units.data(), units.data() + units.size(), 1);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t size = letter_size(text);
    const auto byte = static_cast<unsigned char>(text[0]);
    const bool unsafe =
        size == 0 || byte < 0x20 || byte == 0x7f || (byte > 0x7f && starts_with_wide_control(text));
    shown += unsafe ? fmt::format("\\x{:02x}", byte) : text.substr(0, size);
    text.remove_prefix(unsafe ? 1 : size);
  }
  return shown;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 200;
  return "\"" + printable(text.substr(0, longest)) + (text.size() > longest ? "...\"" : "\"");
}

std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = char(letter - 'A' + 'a');
  }
  return lower;
}

std::string in_upper_case(std::string_view text) {
  std::string upper(text);
  for (char& letter : upper) {
    if (letter >= 'a' && letter <= 'z') letter = char(letter - 'a' + 'A');
  }
  return upper;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

}  // namespace p2hp

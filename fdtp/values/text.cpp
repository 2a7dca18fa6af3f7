#include "fdtp/values/text.hpp"

#include <fmt/format.h>
#include <google/protobuf/stubs/common.h>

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

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  std::size_t valid = 0;  // how much of the text that is left is known to be UTF-8
  while (!text.empty()) {
    if (valid == 0) {
      valid = google::protobuf::internal::UTF8SpnStructurallyValid({text.data(), text.size()});
    }
    const auto byte = static_cast<unsigned char>(text[0]);
    const bool unsafe = valid == 0 || byte < 0x20 || byte == 0x7f ||
                        (byte > 0x7f && starts_with_wide_control(text));
    shown += unsafe ? fmt::format("\\x{:02x}", byte) : std::string(1, text[0]);
    text.remove_prefix(1);
    valid = unsafe && byte > 0x7f ? 0 : valid - 1;
  }
  return shown;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 200;
  return "\"" + printable(text.substr(0, longest)) + (text.size() > longest ? "...\"" : "\"");
}

}  // namespace p2hp

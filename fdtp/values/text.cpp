#include "fdtp/values/text.hpp"

#include <fmt/format.h>
#include <google/protobuf/stubs/common.h>

namespace p2hp {

std::string printable(std::string_view text) {
  std::string shown;
  std::size_t valid = 0;  // how much of the text that is left is known to be UTF-8
  while (!text.empty()) {
    if (valid == 0) {
      valid = google::protobuf::internal::UTF8SpnStructurallyValid({text.data(), text.size()});
    }
    const auto byte = static_cast<unsigned char>(text[0]);
    const bool c1_control = valid > 1 && byte == 0xc2 && static_cast<unsigned char>(text[1]) < 0xa0;
    const bool unsafe = valid == 0 || byte < 0x20 || byte == 0x7f || c1_control;
    shown += unsafe ? fmt::format("\\x{:02x}", byte) : std::string(1, text[0]);
    text.remove_prefix(1);
    valid = valid == 0 || c1_control ? 0 : valid - 1;
  }
  return shown;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 200;
  return "\"" + printable(text.substr(0, longest)) + (text.size() > longest ? "...\"" : "\"");
}

}  // namespace p2hp

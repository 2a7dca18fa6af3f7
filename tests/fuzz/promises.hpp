#pragma once

#include <p2hp/error.hpp>

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "fdtp/values/text.hpp"

/// What the targets have in common.
namespace p2hp::fuzz {

inline void expect(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(std::string("broken promise: ") + promise);
}

/// Empty if the parser refuses.
template <typename Parser>
auto attempt(Parser parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Error& error) {
    expect(printable(error.what()) == error.what(), "an error is safe to show");
    return std::nullopt;
  }
}

template <typename Check>
bool accepts(Check check) {
  return attempt([&] {
           check();
           return true;
         })
      .has_value();
}

/// The parts between line ends, of which there is at least one.
inline std::vector<std::string> parts_of(std::string_view input) {
  std::vector<std::string> parts(1);
  for (const char letter : input) {
    if (letter == '\n') {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

}  // namespace p2hp::fuzz

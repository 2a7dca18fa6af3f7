#pragma once

#include <p2hp/error.hpp>

#include <array>
#include <functional>
#include <string>

namespace p2hp::test {

/// "denied: it showed no certificate", so that one comparison checks the code and the text.
inline std::string describe(const Error& error) {
  constexpr std::array codes = {"failed",      "invalid", "not_found", "denied",
                                "unavailable", "stale",   "corrupt",   "protocol"};
  return std::string(codes.at(static_cast<std::size_t>(error.code()))) + ": " + error.what();
}

/// "ok", or what the action throws.
inline std::string outcome_of(const std::function<void()>& action) {
  try {
    action();
    return "ok";
  } catch (const Error& error) {
    return describe(error);
  }
}

}  // namespace p2hp::test

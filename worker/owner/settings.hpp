#pragma once

#include <span>
#include <string>
#include <string_view>

#include "worker/owner/preferences.hpp"

namespace p2hp::worker {

/// A preference that has one value.
struct Setting {
  std::string_view name;
  std::string_view meaning;
  /// Throws, and says what is expected, if the value makes no sense.
  void (*read)(Preferences& preferences, const std::string& value);
  /// As people can type it. Empty for a default that depends on the PC.
  std::string (*show)(const Preferences& preferences);
};

std::span<const Setting> all_settings();

/// Null if there is none.
const Setting* find_setting(std::string_view name);

/// "3 min", "1 h 30 min", "250 ms": exact, and as `parse_duration` reads it.
std::string exact_duration_text(Duration time);

/// ASCII letters only.
std::string in_lower_case(std::string_view text);

}  // namespace p2hp::worker

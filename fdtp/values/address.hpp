#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace p2hp {

/// A host, by name or number, and a port.
struct Address {
  std::string host;
  std::uint16_t port = 0;

  /// Reads HOST:PORT or [IPV6]:PORT.
  static Address parse(std::string_view text);
  std::string text() const;

  /// Whether listening here means listening on every interface.
  bool is_wildcard() const { return host == "0.0.0.0" || host == "::"; }
};

/// Appends those that are not there yet, in their order.
void add_new_addresses(std::vector<std::string>& addresses, const auto& further) {
  for (const std::string& address : further) {
    if (std::ranges::count(addresses, address) == 0) addresses.push_back(address);
  }
}

}  // namespace p2hp

#include "fdtp/values/address.hpp"

#include <p2hp/error.hpp>

#include <algorithm>
#include <cctype>

#include "fdtp/values/text.hpp"

namespace p2hp {

Address Address::parse(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const bool bracketed =
      host.starts_with('[') && host.ends_with(']') && host.find(':') != host.npos;
  if (bracketed) host = host.substr(1, host.size() - 2);
  const bool well_formed = !host.empty() && std::ranges::all_of(host, [&](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_' ||
           (bracketed && (letter == ':' || letter == '%'));
  });
  const auto port = parse_number<std::uint16_t>(text.substr(colon + 1));
  if (colon == std::string_view::npos || !well_formed || !port) {
    throw Error(ErrorCode::invalid,
                in_quotes(text) + " is not HOST:PORT, such as 192.168.1.5:7427 or pool.lan:7427");
  }
  return {std::string(host), *port};
}

std::string Address::text() const {
  const bool ipv6 = host.find(':') != std::string::npos;
  return (ipv6 ? "[" + host + "]" : host) + ":" + std::to_string(port);
}

}  // namespace p2hp

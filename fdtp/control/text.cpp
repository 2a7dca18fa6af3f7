#include "fdtp/control/text.hpp"

#include <google/protobuf/stubs/common.h>
#include <google/protobuf/stubs/stringpiece.h>

#include <array>
#include <ctime>

namespace p2hp::control {
namespace {

constexpr const char* iso_format = "%Y-%m-%dT%H:%M:%SZ";

/// By the very rule with which a receiver refuses a message.
std::size_t valid_length(std::string_view bytes) {
  return google::protobuf::internal::UTF8SpnStructurallyValid({bytes.data(), bytes.size()});
}

}  // namespace

bool is_text(std::string_view bytes) {
  return valid_length(bytes) == bytes.size() && bytes.find('\0') == bytes.npos;
}

std::string as_text(std::string_view bytes) {
  std::string text;
  for (std::size_t good = 0; (good = valid_length(bytes)) < bytes.size();) {
    (text += bytes.substr(0, good)) += "\xef\xbf\xbd";
    bytes.remove_prefix(good + 1);
  }
  text += bytes;
  return text;
}

std::string iso_date(std::int64_t seconds) {
  const std::time_t time = seconds;
  std::tm date{};
  ::gmtime_r(&time, &date);
  std::array<char, 40> text{};
  return {text.data(), std::strftime(text.data(), text.size(), iso_format, &date)};
}

std::int64_t seconds_of(const std::string& iso_date) {
  std::tm date{};
  ::strptime(iso_date.c_str(), iso_format, &date);
  return ::timegm(&date);
}

}  // namespace p2hp::control

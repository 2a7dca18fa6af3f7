#include "fdtp/values/pattern.hpp"

#include <fnmatch.h>

namespace p2hp {
namespace {

bool is_wild(char letter) {
  return letter == '*' || letter == '?' || letter == '[';
}

}  // namespace

bool matches(const std::string& pattern, const std::string& path) {
  return ::fnmatch(pattern.c_str(), path.c_str(), FNM_PATHNAME | FNM_PERIOD | FNM_LEADING_DIR) == 0;
}

bool has_wildcard(std::string_view pattern) {
  for (std::size_t at = 0; at < pattern.size(); at += pattern[at] == '\\' ? 2 : 1) {
    if (is_wild(pattern[at])) return true;
  }
  return false;
}

std::string as_pattern(std::string_view text) {
  std::string pattern;
  for (const char letter : text) {
    if (is_wild(letter) || letter == '\\') pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

std::string as_path(std::string_view pattern) {
  std::string path;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '\\' && at + 1 < pattern.size()) ++at;
    path += pattern[at];
  }
  return path;
}

}  // namespace p2hp

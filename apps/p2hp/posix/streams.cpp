#include "apps/p2hp/posix/streams.hpp"

#include <array>
#include <cstdio>

#include "fdtp/posix/descriptor.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::cli {

std::string read_up_to(int input, std::size_t limit) {
  std::string text;
  std::array<char, 64 * limits::kibibyte> buffer;
  for (std::size_t size = 1; size > 0 && text.size() <= limit;) {
    size = read_some(input, buffer);
    text.append(buffer.data(), size);
  }
  return text;
}

void flush_standard_output() {
  checked(std::fflush(stdout), "cannot write to standard output");
}

}  // namespace p2hp::cli

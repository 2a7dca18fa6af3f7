#include "apps/clustalw/command/pair_lines.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace p2hp::clustalw {

void print_pair_lines(std::ostream& out, const PairTable<float>& percent_identities) {
  // The lines go by `earlier` and the table by `later`, so it is turned a few cache lines at a
  // time.
  constexpr std::size_t batch = 64;
  constexpr std::size_t longest_line = 80;
  const std::size_t count = percent_identities.sequences();
  std::vector<std::uint8_t> scores(batch * count);
  std::vector<char> lines(count * longest_line);
  for (std::size_t first = 0; first < count; first += batch) {
    const std::size_t end = std::min(count, first + batch);
    for (std::size_t later = first + 1; later < count; ++later) {
      for (std::size_t earlier = first; earlier < std::min(end, later); ++earlier) {
        scores[later * batch + earlier - first] =
            static_cast<std::uint8_t>(percent_identities[{earlier, later}]);
      }
    }
    for (std::size_t earlier = first; earlier < end; ++earlier) {
      char* next = lines.data();
      for (std::size_t later = earlier + 1; later < count; ++later) {
        next = fmt::format_to(next, FMT_COMPILE("Sequences ({}:{}) Aligned. Score:  {}\n"),
                              earlier + 1, later + 1,
                              unsigned{scores[later * batch + earlier - first]});
      }
      out.write(lines.data(), next - lines.data());
    }
  }
}

}  // namespace p2hp::clustalw

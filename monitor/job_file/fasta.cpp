#include "monitor/job_file/fasta.hpp"

#include <algorithm>

#include "monitor/job_file/spelling.hpp"

namespace p2hp::monitor {

std::uint64_t read_fasta(TextReader reader,
                         const std::function<void(std::uint64_t, std::string_view)>& take) {
  std::uint64_t records = 0;
  bool line_has_text = false;
  while (const auto fragment = reader.next_fragment()) {
    std::string_view text = fragment->text;
    if (!line_has_text) text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    if (!line_has_text && !text.empty()) {
      line_has_text = true;
      records += text[0] == '>' ? 1 : 0;
      if (records == 0 && text[0] != ';' && text[0] != '#') {
        throw invalid("{}: this is not FASTA, where each record starts with \">\"", reader.place());
      }
    }
    if (line_has_text && records > 0) {
      take(records - 1, text);
      if (fragment->ends_line) take(records - 1, "\n");
    }
    if (fragment->ends_line) line_has_text = false;
  }
  return records;
}

}  // namespace p2hp::monitor

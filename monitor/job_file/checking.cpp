#include "monitor/job_file/checking.hpp"

#include <utility>

#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"
#include "monitor/job_file/spelling.hpp"

namespace p2hp::monitor {

void parse_check(std::string_view text, wire::Checking& checking) {
  if (text == "none") return;
  if (text == "trust") {
    checking.set_agree(2);
    return checking.set_thinning(true);
  }
  const std::size_t slash = text.find('/');
  const bool is_bounded = slash != std::string_view::npos;
  const auto agree = parse_number<std::uint64_t>(text.substr(0, slash));
  const auto most = is_bounded ? parse_number<std::uint64_t>(text.substr(slash + 1)) : agree;
  if (!agree || !most) {
    throw invalid("{} is none of 2 (so many must match), 2/3 (of at most so many), trust and none",
                  in_quotes(text));
  }
  if (*agree < 2) throw invalid("at least 2 results must match for a check; or say none");
  if (*most < *agree) throw invalid("{} results cannot match among {}", *agree, *most);
  if (*most > limits::copies) {
    throw invalid("a task is checked with at most {} copies", limits::copies);
  }
  checking.set_agree(*agree);
  if (is_bounded) checking.set_most(*most);
}

std::vector<std::string> split_command(std::string_view text) {
  std::vector<std::string> words;
  bool is_between_words = true;
  char quote = 0;
  for (const char letter : text) {
    const auto is_bare = [&](std::string_view kind) {
      return quote == 0 && kind.find(letter) != std::string_view::npos;
    };
    if (is_bare(" \t\n")) {
      is_between_words = true;
      continue;
    }
    if (is_bare("|&;<>()$`*?\\")) {
      throw invalid("no shell reads it, so {} has no meaning; quote it, or write sh -c '...'",
                    in_quotes(std::string(1, letter)));
    }
    if (std::exchange(is_between_words, false)) words.emplace_back();
    if (is_bare("'\"")) {
      quote = letter;
    } else if (quote != 0 && letter == quote) {
      quote = 0;
    } else {
      words.back() += letter;
    }
  }
  if (quote != 0) throw invalid("a quotation mark ({}) is not closed", quote);
  return words;
}

}  // namespace p2hp::monitor

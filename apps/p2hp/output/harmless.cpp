#include "apps/p2hp/output/harmless.hpp"

#include <algorithm>
#include <bit>

#include "fdtp/values/text.hpp"

namespace p2hp::cli {

std::string harmless(std::string_view text) {
  std::string shown;
  for (std::size_t end = 0; (end = text.find_first_of("\t\n\r")) != std::string_view::npos;) {
    shown += printable(text.substr(0, end));
    if (!text.substr(end).starts_with("\r\n")) shown += text[end] == '\t' ? '\t' : '\n';
    text.remove_prefix(end + 1);
  }
  return shown += printable(text);
}

std::string take_unfinished_end(std::string& piece) {
  std::size_t unfinished = piece.ends_with('\r') ? 1 : 0;
  for (std::size_t bytes = 1; bytes <= std::min<std::size_t>(3, piece.size()); ++bytes) {
    const std::size_t length =
        std::countl_one(static_cast<unsigned char>(piece[piece.size() - bytes]));
    if (length > bytes) unfinished = bytes;
    if (length != 1) break;  // 1 marks a byte that continues a letter
  }
  std::string end = piece.substr(piece.size() - unfinished);
  piece.resize(piece.size() - unfinished);
  return end;
}

std::string indented(std::string_view text, std::string_view indent) {
  std::string lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    lines.append(indent).append(line).append("\n");
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
  return lines;
}

}  // namespace p2hp::cli

#pragma once

#include <string>
#include <string_view>

namespace p2hp::cli {

/// Like `printable`, for many lines: tabs and line ends stay, and a carriage return ends a line.
std::string harmless(std::string_view text);

/// Takes off the end of a piece of text what only the next piece can complete: the first bytes of
/// a letter, or the first half of a Windows line end.
std::string take_unfinished_end(std::string& piece);

/// Each line of the text after the indent, and with a line end.
std::string indented(std::string_view text, std::string_view indent);

}  // namespace p2hp::cli

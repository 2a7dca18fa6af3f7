#include "monitor/job_file/text_reader.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <utility>

#include "fdtp/posix/descriptor.hpp"
#include "monitor/job_file/spelling.hpp"

namespace p2hp::monitor {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

TextReader::Bytes bytes_of(std::string_view text) {
  return [text](std::span<char> buffer) mutable {
    const std::size_t size = text.copy(buffer.data(), buffer.size());
    text.remove_prefix(size);
    return size;
  };
}

}  // namespace

TextReader::TextReader(Bytes bytes, std::string name)
    : bytes_(std::move(bytes)), name_(std::move(name)) {}

TextReader::TextReader(std::string_view text, std::string name)
    : TextReader(bytes_of(text), std::move(name)) {}

std::optional<TextReader::Fragment> TextReader::next_fragment() {
  if (std::exchange(after_return_, false) && has(1) && text_[taken_] == '\n') ++taken_;
  const bool starts_line = !within_line_;
  // Files that were joined have a mark at the start of each.
  if (starts_line && has(byte_order_mark.size()) &&
      std::string_view(text_).substr(taken_).starts_with(byte_order_mark)) {
    taken_ += byte_order_mark.size();
  }
  if (!has(1)) {
    within_line_ = false;
    return starts_line ? std::nullopt : std::optional(Fragment{"", true});
  }
  const std::string_view rest = std::string_view(text_).substr(taken_);
  const auto end =
      std::ranges::find_if(rest, [](char letter) { return letter == '\n' || letter == '\r'; });
  const std::string_view text(rest.begin(), end);
  within_line_ = end == rest.end();
  after_return_ = !within_line_ && *end == '\r';
  taken_ += text.size() + (within_line_ ? 0 : 1);
  line_ += starts_line ? 1 : 0;
  if (text.find('\0') != text.npos) {
    throw invalid("{}: this is not text, since it holds a NUL character; save it as UTF-8",
                  place());
  }
  return Fragment{text, !within_line_};
}

std::optional<std::string> TextReader::next_line(std::size_t longest) {
  std::string line;
  while (const auto fragment = next_fragment()) {
    if (fragment->text.size() > longest - line.size()) {
      throw invalid("{}: the line is longer than the limit of {} bytes", place(), longest);
    }
    line += fragment->text;
    if (fragment->ends_line) return line;
  }
  return std::nullopt;
}

std::string TextReader::place() const {
  return fmt::format("{}:{}", name_, line_);
}

bool TextReader::has(std::size_t bytes) {
  if (!std::exchange(has_begun_, true)) choose_encoding();
  while (text_.size() - taken_ < bytes && (read_more() || !raw_.empty())) {
    text_.erase(0, std::exchange(taken_, 0));
    convert();
  }
  return text_.size() - taken_ >= bytes;
}

bool TextReader::read_more() {
  std::array<char, 65536> buffer;
  const std::size_t size = has_ended_ ? 0 : bytes_(buffer);
  raw_.append(buffer.data(), size);
  has_ended_ = size == 0;
  return !has_ended_;
}

void TextReader::choose_encoding() {
  while (raw_.size() < 2 && read_more()) continue;
  if (raw_.starts_with("\x1f\x8b")) throw invalid("{} is compressed; unpack it with gunzip", name_);
  if (!raw_.starts_with("\xff\xfe") && !raw_.starts_with("\xfe\xff")) return;
  iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
  checked(reinterpret_cast<std::intptr_t>(converter), "cannot read the UTF-16 of " + name_);
  converter_.reset(converter, ::iconv_close);
}

void TextReader::convert() {
  if (!converter_) {
    text_ += std::exchange(raw_, {});
    return;
  }
  std::string converted(2 * raw_.size(), '\0');
  char* from = raw_.data();
  char* to = converted.data();
  std::size_t unread = raw_.size();
  std::size_t room = converted.size();
  const bool stopped = ::iconv(converter_.get(), &from, &unread, &to, &room) == std::size_t(-1);
  if (stopped && (errno != EINVAL || has_ended_)) {
    throw invalid("{} is damaged UTF-16; save it as UTF-8", name_);
  }
  text_.append(converted.data(), to);
  raw_.erase(0, raw_.size() - unread);
}

}  // namespace p2hp::monitor

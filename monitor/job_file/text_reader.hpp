#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace p2hp::monitor {

/// Reads text from any editor, line by line and in constant memory. UTF-16 that starts with its
/// byte-order mark becomes UTF-8; other bytes stay. Lines end in LF, CRLF or CR.
class TextReader {
 public:
  /// Fills the start of the buffer, and says how far; 0 at the end.
  using Bytes = std::function<std::size_t(std::span<char>)>;

  /// A long line comes in several.
  struct Fragment {
    std::string_view text;  ///< Without the line's end; valid until the next call.
    bool ends_line = false;
  };

  /// Errors start with `name`.
  TextReader(Bytes bytes, std::string name);

  /// The text must outlive the reader.
  TextReader(std::string_view text, std::string name);

  std::optional<Fragment> next_fragment();

  /// Throws for a line of more than `longest` bytes.
  std::optional<std::string> next_line(std::size_t longest);

  /// "NAME:LINE" of what was read last.
  std::string place() const;

 private:
  bool has(std::size_t bytes);
  bool read_more();
  void choose_encoding();
  void convert();

  Bytes bytes_;
  std::string name_;
  std::shared_ptr<void> converter_;
  std::string raw_;
  std::string text_;
  std::size_t taken_ = 0;  // of `text_`
  std::uint64_t line_ = 0;
  bool has_begun_ = false;
  bool has_ended_ = false;
  bool within_line_ = false;
  bool after_return_ = false;
};

}  // namespace p2hp::monitor

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fdtp/schema/job_spec.hpp"

/// Arrays and sweeps: the series of values that people write on one line.
namespace p2hp::monitor {

/// Reads "7", "1-1000", "0-100:5", or several of these between commas.
Array parse_array(std::string_view text);

/// A parameter and its values. A range costs no memory.
class Sweep {
 public:
  /// Throws unless `{name}` can stand for it.
  explicit Sweep(std::string name);

  /// Reads "NAME=VALUES": words, and ranges as in an array, between commas. "01-12" keeps its
  /// zeros, and a backslash makes the next letter plain.
  static Sweep parse(std::string_view text);

  void add_word(std::string word);

  const std::string& name() const { return name_; }
  std::uint64_t size() const { return parts_.empty() ? 0 : parts_.back().end; }
  std::string at(std::uint64_t place) const;

  /// No value has more bytes.
  std::size_t longest() const { return longest_; }

 private:
  struct Part {
    std::uint64_t end = 0;  // the place after its last value
    std::string word{};
    std::int64_t last = 0;
    std::uint64_t step = 0;  // 0 for a word
    std::size_t digits = 0;
  };

  void add_written(std::string_view written);
  void add(Part part, std::uint64_t count, std::size_t bytes);

  std::string name_;
  std::vector<Part> parts_;
  std::size_t longest_ = 0;
};

bool is_parameter_name(std::string_view text);

}  // namespace p2hp::monitor

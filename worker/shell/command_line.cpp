#include "worker/shell/command_line.hpp"

#include "fdtp/schema/job_spec.hpp"

namespace p2hp::worker {

std::vector<std::string> command_line(const wire::JobSpec& spec, TaskIndex index) {
  constexpr std::string_view placeholder = "{}";
  const std::string value = std::to_string(array_value(spec.array(), index));
  std::vector<std::string> words(spec.command().begin(), spec.command().end());
  if (spec.array().empty()) return words;
  for (std::string& word : words) {
    for (std::size_t at = 0; (at = word.find(placeholder, at)) != word.npos; at += value.size()) {
      word.replace(at, placeholder.size(), value);
    }
  }
  return words;
}

}  // namespace p2hp::worker

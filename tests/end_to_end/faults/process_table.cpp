#include "tests/end_to_end/faults/process_table.hpp"

#include <cctype>
#include <optional>
#include <sstream>

namespace p2hp::test {
namespace {

std::string read_entry(pid_t process, const char* name) {
  try {
    return read_file(fs::path("/proc") / std::to_string(process) / name);
  } catch (const Error&) {
    return "";  // it has just ended
  }
}

std::optional<pid_t> parent_of_living(pid_t process) {
  const std::string status = read_entry(process, "stat");
  std::istringstream after_name(status.substr(status.rfind(')') + 1));
  char state = 0;
  pid_t parent = 0;
  if (!(after_name >> state >> parent) || state == 'Z' || state == 'X') return std::nullopt;
  return parent;
}

}  // namespace

bool is_alive(pid_t process) {
  return parent_of_living(process).has_value();
}

std::vector<pid_t> descendants_of(pid_t ancestor) {
  std::map<pid_t, std::vector<pid_t>> children;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
    const std::string name = entry.path().filename();
    if (std::isdigit(name[0]) == 0) continue;
    const pid_t process = std::stoi(name);
    if (const auto parent = parent_of_living(process)) children[*parent].push_back(process);
  }
  std::vector<pid_t> found = children[ancestor];
  for (std::size_t i = 0; i < found.size(); ++i) {
    const std::vector<pid_t>& next = children[found[i]];
    found.insert(found.end(), next.begin(), next.end());
  }
  return found;
}

Words command_line_of(pid_t process) {
  std::istringstream text(read_entry(process, "cmdline"));
  Words words;
  for (std::string word; std::getline(text, word, '\0');) words.push_back(word);
  return words;
}

}  // namespace p2hp::test

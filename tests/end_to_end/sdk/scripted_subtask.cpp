// A subtask program whose input says what it is to do: a word, then a space and a value.

#include <unistd.h>

#include <p2hp/sub_api.hpp>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <thread>
#include <vector>

namespace {

/// Tells one run of this program from another, which a process id in a sandbox does not.
const auto started = std::chrono::steady_clock::now().time_since_epoch().count();

std::string content_of(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string obey(p2hp::Subtask& task, const std::vector<std::string>& arguments) {
  const std::string_view verb = task.input().substr(0, task.input().find(' '));
  std::string value(task.input().substr(std::min(task.input().size(), verb.size() + 1)));
  if (verb == "index") return std::to_string(task.index());
  if (verb == "process") return std::to_string(started);
  if (verb == "shared") return std::string(task.shared(value));
  if (verb == "argument") return arguments.at(std::stoul(value));
  if (verb == "variable") return std::getenv(value.c_str());
  if (verb == "read") return content_of(task.file(value));
  if (verb == "get") return task.get(value);
  if (verb == "put") task.put(value, std::to_string(task.index()));
  if (verb == "return") task.output_file("out/" + value, task.file(value));
  if (verb == "sleep") std::this_thread::sleep_for(std::chrono::milliseconds(std::stoi(value)));
  if (verb == "refuse") throw p2hp::PermanentFailure(value);
  if (verb == "throw") throw std::runtime_error(value.substr(0, 100));
  if (verb == "print") std::puts(value.c_str());
  if (verb == "exit") ::_exit(std::stoi(value));
  if (verb == "hang") ::pause();
  if (verb == "crash") {
    std::fputs("last words\n", stderr);
    std::raise(SIGABRT);
  }
  return value;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  return p2hp::serve([&](p2hp::Subtask& task) { return obey(task, arguments); });
}

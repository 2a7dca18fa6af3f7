// A subtask program whose input is a script: one SubAPI call or misdeed in each line. Its output is
// what the lines gave, each followed by a semicolon.

#include <unistd.h>

#include <p2hp/sub_api.hpp>

#include <csignal>
#include <fstream>
#include <random>
#include <sstream>
#include <thread>
#include <vector>

#include "fdtp/posix/files.hpp"
#include "fdtp/slot/protocol.hpp"

namespace {

using namespace std::chrono_literals;
using p2hp::Subtask;

/// Tells one run of this program from another.
const std::string run_name = std::to_string(std::random_device()());

std::string get_or_error(Subtask& task, const std::string& name) {
  try {
    return task.get(name);
  } catch (const p2hp::Error& error) {
    return "error " + std::to_string(int(error.code()));
  }
}

/// Counts on from its checkpoint until it is ended; a run that has resumed returns at once.
std::string count(Subtask& task) {
  if (task.resumed()) return "resumed at " + std::string(*task.resumed());
  for (int step = 1;; ++step) {
    task.checkpoint(std::to_string(step));
    std::this_thread::sleep_for(10ms);
  }
}

/// Sends so many MiB by every way that there is.
std::string move_large_values(Subtask& task, std::size_t mebibytes) {
  const std::string value = task.get("large");
  task.checkpoint(value);
  task.put("copy", value);
  std::ofstream("large") << value;
  task.output_file("large", "large");
  return value.size() == mebibytes << 20 ? value : "";
}

std::string from_threads(Subtask& task) {
  std::vector<std::string> seen(8);
  {
    std::vector<std::jthread> threads;
    for (std::size_t i = 0; i < seen.size(); ++i) {
      threads.emplace_back([&, i] {
        task.put("out/" + std::to_string(i), std::string(300'000, char('0' + i)));
        seen[i] = task.get("out/" + std::to_string(i)).substr(299'999);
      });
    }
  }
  std::string all;
  for (const std::string& one : seen) all += one;
  return all;
}

void send_frames(const std::string& kinds, const std::string& value) {
  std::string bytes;
  for (const char kind : kinds) p2hp::slot::append(bytes, {p2hp::slot::Kind(kind), 0, value});
  p2hp::write_all(p2hp::slot::socket_descriptor, bytes);
}

void misbehave(const std::string& verb, const std::string& word, const std::string& rest) {
  if (verb == "throw") throw std::runtime_error(word);
  if (verb == "give_up") throw p2hp::PermanentFailure(word);
  if (verb == "crash") std::raise(SIGKILL);
  if (verb == "frames") send_frames(word, rest);
  if (verb == "bytes") p2hp::write_all(p2hp::slot::socket_descriptor, word);
  if (verb == "close") ::close(p2hp::slot::socket_descriptor);
  while (true) ::pause();
}

std::string obey(Subtask& task, const std::string& verb, const std::string& word,
                 const std::string& rest) {
  if (verb == "run") return run_name;
  if (verb == "get") return task.get(word);
  if (verb == "try_get") return get_or_error(task, word);
  if (verb == "read") return p2hp::read_file(task.file(word) / rest);
  if (verb == "file") return p2hp::read_file(task.file(word));
  if (verb == "resumed") return std::string(task.resumed().value_or("nothing"));
  if (verb == "left") return std::to_string(task.time_remaining().value_or(-1ms).count());
  if (verb == "count") return count(task);
  if (verb == "large") return move_large_values(task, std::stoul(word));
  if (verb == "threads") return from_threads(task);
  if (verb == "spoil") return std::ofstream(task.file(word)) ? "opened" : "refused";

  if (verb == "put") {
    task.put(word, rest);
  } else if (verb == "sign") {
    task.put("out/signed", run_name);
    task.put("out/" + run_name, "");
  } else if (verb == "await") {
    while (get_or_error(task, word).starts_with("error")) std::this_thread::sleep_for(20ms);
  } else if (verb == "output") {
    std::ofstream("made") << rest;
    task.output_file(word, "made");
  } else if (verb == "progress") {
    task.progress(std::stod(word));
  } else if (verb == "fail_once") {
    if (task.resumed()) return "";
    task.checkpoint(rest);
    misbehave(word, "the first try", "");
  } else if (verb == "sleep") {
    std::this_thread::sleep_for(std::chrono::milliseconds(std::stoi(word)));
  } else if (verb == "use") {
    const std::string memory(std::stoul(word) << 20, 'x');
    std::this_thread::sleep_for(1s);
    return memory.substr(task.index(), 1);
  } else if (verb == "say") {
    p2hp::write_all(STDERR_FILENO, word + "\n");
  } else {
    misbehave(verb, word, rest);
  }
  return "";
}

std::string follow_script(Subtask& task) {
  std::string output;
  std::istringstream script{std::string(task.input())};
  for (std::string line; std::getline(script, line);) {
    std::string verb, word, rest;
    std::istringstream(line) >> verb >> word >> rest;
    output += obey(task, verb, word, rest);
    output += ';';
  }
  return output;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) std::this_thread::sleep_for(std::chrono::milliseconds(std::stoi(argv[1])));
  return p2hp::serve(follow_script);
}

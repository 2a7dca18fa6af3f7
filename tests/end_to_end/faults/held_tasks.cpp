#include "tests/end_to_end/faults/held_tasks.hpp"

#include <algorithm>
#include <csignal>

#include "tests/end_to_end/faults/process_table.hpp"

namespace p2hp::test {
namespace {

std::string new_mark() {
  static int seconds = 1000;
  return std::to_string(++seconds);
}

}  // namespace

// `sleep` adds its arguments up, so they can name the job, the task and the run in /proc.
HeldTasks::HeldTasks(Lan& lan, int count, const Words& flags, const std::string& prelude)
    : lan_(lan), mark_(new_mark()) {
  const std::string script = prelude + "\nexec 2>/dev/null; stamp=$(date +%N); sleep " + mark_ +
                             " 0.$1 0.$stamp; echo $1 $stamp";
  client_ = lan.user().start_p2hp(Words{"run", "--array", "0-" + std::to_string(count - 1)} +
                                  flags + Words{"--", "sh", "-c", script, "_", "{}"});
}

std::vector<Run> HeldTasks::runs() {
  std::vector<Run> runs;
  for (Host& host : lan_.hosts()) {
    if (host.role() != "worker") continue;
    for (const pid_t process : host.processes()) {
      const Words words = command_line_of(process);
      if (words.size() != 4 || words[0] != "sleep" || words[1] != mark_) continue;
      if (seen_[process]) continue;
      const std::string task = words[2].substr(2);
      runs.push_back({std::stoi(task), &host, process, task + " " + words[3].substr(2) + "\n"});
    }
  }
  std::ranges::sort(runs, {}, &Run::task);
  return runs;
}

std::vector<Run> HeldTasks::await_runs(std::size_t count) {
  std::vector<Run> found;
  if (eventually([&] { return (found = runs()).size() >= count; })) return found;
  throw Error(ErrorCode::failed, "only " + std::to_string(found.size()) + " of " +
                                     std::to_string(count) + " runs started. " + client_->err());
}

Run HeldTasks::await_run_on(const Host& host) {
  Run found;
  const auto has_started = [&] {
    const std::vector<Run> all = runs();
    const auto run = std::ranges::find(all, &host, &Run::host);
    if (run != all.end()) found = *run;
    return run != all.end();
  };
  if (eventually(has_started)) return found;
  throw Error(ErrorCode::failed, "no run started on " + host.name() + ". " + client_->err());
}

void HeldTasks::finish(const Run& run) {
  checked(::kill(run.process, SIGKILL), "the run of task " + std::to_string(run.task) + " is gone");
  seen_[run.process] = true;
  first_outputs_.emplace(run.task, run.output);
}

int HeldTasks::finish_running() {
  const std::vector<Run> running = runs();
  for (const Run& run : running) finish(run);
  return static_cast<int>(running.size());
}

Finished HeldTasks::finish_all() {
  const auto has_ended = [this] { return !is_alive(client_->id()); };
  while (!has_ended() && eventually([&] { return has_ended() || finish_running() > 0; })) continue;
  return client_->wait(5s);
}

std::string HeldTasks::first_outputs() const {
  std::string text;
  for (const auto& [task, output] : first_outputs_) text += output;
  return text;
}

}  // namespace p2hp::test

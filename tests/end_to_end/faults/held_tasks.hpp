#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tests/end_to_end/faults/lan.hpp"

namespace p2hp::test {

/// One run of one task.
struct Run {
  int task = 0;
  Host* host = nullptr;
  pid_t process = 0;
  /// What it will print: its task, and a number that tells it from the task's other runs.
  std::string output;
};

/// A waiting `p2hp run` whose tasks, counted from 0, each go on until the test lets them finish.
/// So no outcome depends on how long a task takes, and a needless run stays in sight.
class HeldTasks {
 public:
  /// Every task first runs the shell commands of the prelude.
  HeldTasks(Lan& lan, int count, const Words& flags = {}, const std::string& prelude = "");

  /// The runs that are under way, in the order of their tasks.
  std::vector<Run> runs();

  /// Waits for that many runs, or for one on a host. Throws if they do not come.
  std::vector<Run> await_runs(std::size_t count);
  Run await_run_on(const Host& host);

  /// Lets a run succeed.
  void finish(const Run& run);
  /// Does so for every run under way, and returns their number.
  int finish_running();
  /// Goes on with that until `p2hp run` ends.
  Finished finish_all();

  /// How many different runs have been seen.
  std::size_t runs_seen() const { return seen_.size(); }
  /// What the job prints if each task's first finished run is the one recorded.
  std::string first_outputs() const;

  Process& client() const { return *client_; }

 private:
  Lan& lan_;
  std::string mark_;
  std::unique_ptr<Process> client_;
  std::map<pid_t, bool> seen_;  ///< Whether the run has been let finish.
  std::map<int, std::string> first_outputs_;
};

}  // namespace p2hp::test

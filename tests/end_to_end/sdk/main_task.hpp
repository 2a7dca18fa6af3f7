#pragma once

#include <p2hp/main_api.hpp>

#include "tests/fixtures/pool.hpp"

namespace p2hp::test {

using namespace std::chrono_literals;

/// A program that is built beside the test.
fs::path test_program(const std::string& name);

inline fs::path scripted_subtask() {
  return test_program("scripted_subtask");
}

p2hp::Pool connect_to(const Installation& user);

/// By index. Throws if one comes twice.
std::map<std::uint64_t, Result> read_all(Job& job);

/// The indexes of the next results as they come: so many, or all that there are.
using Indexes = std::vector<std::uint64_t>;
Indexes read_indexes(Job& job, std::size_t most = SIZE_MAX);

/// What the action throws. Throws something else if it does not.
Error error_of(const std::function<void()>& action);

/// This process as the main task of a pool whose server has so many slots.
class MainTask {
 public:
  explicit MainTask(int slots = 3) : pool({"--slots", std::to_string(slots)}) {}

  /// The program is `scripted_subtask` unless the options name one.
  Job open_job(JobOptions options = {});

  Job closed_job(const Words& inputs, const JobOptions& options = {});
  std::map<std::uint64_t, Result> results_of(const Words& inputs, const JobOptions& options = {});

  Pool pool;
  p2hp::Pool connection = connect_to(pool.server());
};

class MainTaskWithoutWorkers : public MainTask {
 public:
  MainTaskWithoutWorkers() : MainTask(0) {}
};

}  // namespace p2hp::test

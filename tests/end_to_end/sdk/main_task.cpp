#include "tests/end_to_end/sdk/main_task.hpp"

#include <cstdlib>

namespace p2hp::test {

fs::path test_program(const std::string& name) {
  return fs::read_symlink("/proc/self/exe").replace_filename(name);
}

p2hp::Pool connect_to(const Installation& user) {
  ::setenv("P2HP_HOME", user.home().c_str(), 1);
  return p2hp::Pool::connect(built_program("p2hp"));
}

std::map<std::uint64_t, Result> read_all(Job& job) {
  std::map<std::uint64_t, Result> results;
  for (const Result& result : job.results()) {
    if (!results.emplace(result.index, result).second) throw std::runtime_error("a repeat");
  }
  return results;
}

Indexes read_indexes(Job& job, std::size_t most) {
  Indexes indexes;
  for (std::optional<Result> result; indexes.size() < most && (result = job.next());) {
    indexes.push_back(result->index);
  }
  return indexes;
}

Error error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  throw std::runtime_error("an error was expected");
}

Job MainTask::open_job(JobOptions options) {
  if (options.program.empty() && options.program_id.empty()) options.program = scripted_subtask();
  return connection.open_job(options);
}

Job MainTask::closed_job(const Words& inputs, const JobOptions& options) {
  Job job = open_job(options);
  for (const std::string& input : inputs) job.submit(input);
  job.close();
  return job;
}

std::map<std::uint64_t, Result> MainTask::results_of(const Words& inputs,
                                                     const JobOptions& options) {
  Job job = closed_job(inputs, options);
  return read_all(job);
}

}  // namespace p2hp::test

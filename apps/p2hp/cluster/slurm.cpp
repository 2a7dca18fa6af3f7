#include "apps/p2hp/cluster/slurm.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <p2hp/error.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <sstream>

#include "apps/p2hp/posix/other_programs.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli::slurm {
namespace {

struct RefusedOption {
  std::string_view name;
  std::string_view letter;
  std::string_view advice;
};

constexpr std::array<RefusedOption, 12> refused_options = {{
    {"--time", "-t", R"(put --time before "--")"},
    {"--cpus-per-task", "-c", R"(put --slots before "--")"},
    {"--ntasks", "-n", R"(put --slots before "--")"},
    {"--nodes", "-N", "each worker has one node, and --max says how many there may be"},
    {"--array", "-a", "--max says how many workers there may be"},
    {"--job-name", "-J", R"(put --name before "--")"},
    {"--output", "-o", "--folder says where the logs go"},
    {"--error", "-e", "--folder says where the logs go"},
    {"--chdir", "-D", "--folder says where the logs go"},
    {"--clusters", "-M", "run `p2hp slurm` on that cluster"},
    {"--wait", "-W", "leave it out"},
    {"--wrap", "--wrap", "the job is P2HP's worker"},
}};

std::string in_one_line(std::string text) {
  text.erase(text.find_last_not_of('\n') + 1);
  std::ranges::replace(text, '\n', ' ');
  return printable(text);
}

std::string output_of(const Words& command) {
  const ProgramOutput output = capture_program(command);
  if (output.status == 0) return output.out;
  throw Error(ErrorCode::failed,
              output.err.empty() ? fmt::format("{} ended with status {}", command[0], output.status)
                                 : in_one_line(output.err));
}

Words with(Words command, const Words& arguments) {
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

template <typename Number>
std::optional<Number> number_in(const char* variable) {
  const char* const value = std::getenv(variable);
  const std::optional<Number> number = parse_number<Number>(value == nullptr ? "" : value);
  return number == 0U ? std::nullopt : number;
}

/// In seconds since 1970. Slurm sets the variable from 23.02 on.
std::optional<std::uint64_t> end_of(const std::string& job) {
  if (const auto end = number_in<std::uint64_t>("SLURM_JOB_END_TIME")) return end;
  try {
    return parse_number<std::uint64_t>(in_one_line(output_of(
        {"env", "SLURM_TIME_FORMAT=%s", "squeue", "--noheader", "--jobs=" + job, "--format=%e"})));
  } catch (const Error& error) {
    fmt::print(stderr, "warning: Slurm does not say when this job ends: {}\n", error.what());
    return std::nullopt;
  }
}

}  // namespace

bool Job::has_ended() const {
  constexpr std::array<std::string_view, 9> ends = {"BOOT_FAIL",     "CANCELLED", "COMPLETED",
                                                    "DEADLINE",      "FAILED",    "NODE_FAIL",
                                                    "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"};
  return std::ranges::find(ends, state) != ends.end();
}

void require_commands() {
  for (const char* program : {"sbatch", "squeue", "scancel"}) {
    if (capture_program({"/bin/sh", "-c", R"(command -v "$0")", program}).status == 0) continue;
    throw Error(ErrorCode::invalid,
                fmt::format("Slurm's {} is not on the PATH; run this on the cluster's login node",
                            program));
  }
}

void check_options(const Words& options) {
  if (!options.empty() && !options[0].starts_with('-')) {
    throw Error(ErrorCode::invalid,
                in_quotes(options[0]) + " is no option of sbatch's, such as --partition=short");
  }
  for (const std::string& option : options) {
    for (const auto& [name, letter, advice] : refused_options) {
      if (option.substr(0, option.find('=')) != name && !option.starts_with(letter)) continue;
      throw Error(ErrorCode::invalid,
                  fmt::format("sbatch's {} is not for you to set here; {}", name, advice));
    }
  }
}

JobNumber submit(const Words& arguments) {
  const std::string answer = in_one_line(output_of(with({"sbatch", "--parsable"}, arguments)));
  if (const auto job = parse_number<JobNumber>(answer.substr(0, answer.find(';')))) return *job;
  throw Error(ErrorCode::failed, "sbatch answered " + in_quotes(answer) + ", which is no job id");
}

void try_out(const Words& arguments) {
  output_of(with({"sbatch", "--test-only"}, arguments));
}

std::map<JobNumber, Job> jobs_named(const std::string& name) {
  // The user's own filters would hide jobs, and more would then be submitted than the limit.
  std::istringstream lines(
      output_of({"env", "-u", "SQUEUE_PARTITION", "-u", "SQUEUE_ACCOUNT", "-u", "SQUEUE_QOS",
                 "squeue", "--noheader", "--all", "--states=all",
                 fmt::format("--user={}", ::getuid()), "--name=" + name, "--format=%A %T %r"}));
  std::map<JobNumber, Job> jobs;
  JobNumber number = 0;
  for (Job job; lines >> number >> job.state && lines.ignore() && std::getline(lines, job.reason);)
    jobs[number] = {printable(job.state), printable(job.reason)};
  return jobs;
}

void cancel_if_pending(const std::vector<JobNumber>& jobs) {
  if (jobs.empty()) return;
  Words command = {"scancel", "--quiet", "--state=PENDING"};
  for (const JobNumber job : jobs) command.push_back(std::to_string(job));
  output_of(command);
}

std::optional<Surroundings> surroundings() {
  const auto number = number_in<JobNumber>("SLURM_JOB_ID");
  if (!number) return std::nullopt;
  Surroundings job{.id = std::to_string(*number),
                   .cores = number_in<unsigned>("SLURM_CPUS_ON_NODE"),
                   .mebibytes = number_in<std::uint32_t>("SLURM_MEM_PER_NODE")};
  if (const auto each = number_in<std::uint32_t>("SLURM_MEM_PER_CPU"); each && job.cores)
    job.mebibytes = std::uint64_t{*each} * *job.cores;
  if (const auto end = end_of(job.id); end && *end <= UINT32_MAX)
    job.time_left = Date(std::chrono::seconds(*end)) - std::chrono::system_clock::now();
  return job;
}

}  // namespace p2hp::cli::slurm

// p2hp-clustalw: has a pool align all pairs of sequences, and builds the guide tree.

#include <fmt/format.h>
#include <p2hp/main_api.hpp>

#include <array>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <map>
#include <sstream>
#include <utility>

#include "apps/clustalw/command/options.hpp"
#include "apps/clustalw/command/stages.hpp"
#include "apps/clustalw/job/collector.hpp"
#include "apps/clustalw/job/messages.hpp"
#include "apps/clustalw/job/plan.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::clustalw {
namespace {

/// While it lives, the first Ctrl-C or SIGTERM is only noted, and takes effect in the destructor.
class DeferredSignals {
 public:
  DeferredSignals() {
    struct sigaction deferring{};
    deferring.sa_handler = [](int signal) { caught = signal; };
    deferring.sa_flags = int(SA_RESETHAND | SA_RESTART);
    for (auto& [signal, before] : actions_) {
      ::sigaction(signal, nullptr, &before);
      if (before.sa_handler != SIG_IGN) ::sigaction(signal, &deferring, nullptr);
    }
  }
  DeferredSignals(const DeferredSignals&) = delete;

  ~DeferredSignals() {
    for (const auto& [signal, before] : actions_) ::sigaction(signal, &before, nullptr);
    if (any()) std::raise(caught);
  }

  bool any() const { return caught != 0; }

 private:
  static inline std::atomic<int> caught = 0;
  std::array<std::pair<int, struct sigaction>, 2> actions_{{{SIGINT, {}}, {SIGTERM, {}}}};
};

std::filesystem::path find_subtask_program() {
  auto program = std::filesystem::read_symlink("/proc/self/exe");
  program.replace_filename("p2hp-clustalw-subtask");
  if (!std::filesystem::exists(program)) {
    throw Error(ErrorCode::failed,
                program.string() + " is missing; install it beside p2hp-clustalw");
  }
  return program;
}

void tell_of_liars(const JobStatus& job) {
  if (job.redone == 0) return;
  std::cerr << fmt::format("p2hp-clustalw: {} of {} subtasks were redone; caught lying: {}\n",
                           job.redone, job.subtasks, fmt::join(job.liars, ", "));
}

/// Only a job that has failed stays in the pool, for `p2hp why`.
void run_job(Pool& pool, const JobOptions& options, const std::vector<PairRange>& plan,
             Collector& collector) {
  const DeferredSignals signals;
  Job job = pool.open_job(options);
  for (const PairRange range : plan) job.submit(encode_range(range));
  job.close();
  // An output that cannot be right is yet replaced if its PC is caught before the job ends.
  std::map<std::uint64_t, Error> malformed;
  while (!job.done() && !signals.any()) {
    const std::optional<Result> result = job.next(std::chrono::milliseconds(50));
    if (!result) continue;
    if (!result->ok()) {
      job.cancel();
      throw Error(ErrorCode::failed, fmt::format("subtask {} of job {} failed: {}", result->index,
                                                 job.id(), result->error));
    }
    if (result->replaces) collector.withdraw(result->index);
    malformed.erase(result->index);
    try {
      collector.accept(result->index, result->output);
    } catch (const Error& flaw) {
      malformed.emplace(result->index, flaw);
    }
  }
  if (!signals.any()) {
    tell_of_liars(job.status());
    if (!malformed.empty()) throw Error(malformed.begin()->second);
  }
  job.remove();
}

PairTable<std::uint32_t> align_on_pool(std::span<const Sequence> sequences, SequenceType type,
                                       const Options& options) {
  JobOptions job_options{.name = "clustalw",
                         .program = find_subtask_program(),
                         .check = {.agree = options.check},
                         .repeatable = true,
                         .withdrawn = Withdrawn::replace};
  job_options.shared[shared_sequences_name] = encode_sequences(type, sequences);

  Pool pool = Pool::connect();
  const std::vector<PairRange> plan = options.pairs_per_task
                                          ? split_evenly(sequences.size(), *options.pairs_per_task)
                                          : split_for_slots(sequences, pool.slots());
  job_options.workpile = plan.size();
  Collector collector(sequences, plan);
  run_job(pool, job_options, plan, collector);
  return std::move(collector).finish();
}

void run(const Options& options) {
  if (options.help) {
    std::cout << help_text();
    return;
  }
  const auto align_pairs = [&](std::span<const Sequence> sequences, SequenceType type) {
    return align_on_pool(sequences, type, options);
  };
  run_stages(options, align_pairs, std::cout);
  if (!std::cout) throw Error(ErrorCode::failed, "cannot write to standard output");
}

/// It may quote a file's names or a worker's words.
void report(const std::exception& error) {
  std::istringstream lines(std::string("error: ") + error.what());
  for (std::string line; std::getline(lines, line);) std::cerr << printable(line) << '\n';
}

}  // namespace
}  // namespace p2hp::clustalw

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    p2hp::clustalw::run(p2hp::clustalw::parse_options(arguments));
    return 0;
  } catch (const p2hp::Error& error) {
    p2hp::clustalw::report(error);
    return error.exit_status();
  } catch (const std::exception& error) {
    p2hp::clustalw::report(error);
    return 1;
  }
}

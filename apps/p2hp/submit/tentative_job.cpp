#include "apps/p2hp/submit/tentative_job.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>

#include "apps/p2hp/submit/removal.hpp"
#include "datapool/client/job_calls.hpp"

namespace p2hp::cli {
namespace {

/// How long an interrupted command waits for a submission that is on its way.
constexpr Duration patience = 5s;

std::atomic<int> signal_pipe = -1;

void pass_on(int number) {
  const int kept = errno;
  const auto byte = static_cast<char>(number);
  [[maybe_unused]] const ssize_t written = ::write(signal_pipe, &byte, 1);
  errno = kept;
}

}  // namespace

TentativeJob::TentativeJob(datapool::Session& session) : session_(session) {
  std::array<int, 2> ends{};
  checked(::pipe2(ends.data(), O_CLOEXEC), "cannot make a pipe");
  signals_out_ = Descriptor(ends[0]);
  signals_in_ = Descriptor(ends[1]);
  signal_pipe = ends[1];
  watcher_ = std::jthread([this] { await_signal(); });
  caught_.emplace(pass_on);
}

TentativeJob::~TentativeJob() {
  remove();
  if (watcher_.joinable()) keep();
}

wire::JobStatus TentativeJob::submit(wire::JobSpec spec) {
  const std::scoped_lock lock(submitting_);
  wire::JobStatus status = datapool::job_calls::submit(session_, std::move(spec), {});
  job_ = status.id();
  return status;
}

void TentativeJob::keep() {
  caught_.reset();
  pass_on(0);
  watcher_.join();  // never returns if a signal came first
  job_ = 0;
}

void TentativeJob::await_signal() {
  std::array<char, 1> number{};
  read_some(signals_out_.get(), number);
  if (number[0] == 0) return;
  // A job that is on its way must be known before it can be removed, and none may follow.
  const std::unique_lock lock(submitting_, patience);
  fmt::print(stderr, "\np2hp: interrupted; withdrawing the job\n");
  remove();
  std::raise(number[0]);
}

void TentativeJob::remove() {
  const std::uint64_t job = job_;
  if (job == 0 || remove_job_briefly(session_, JobId{job})) return;
  fmt::print(stderr, "p2hp: job {0} could not be withdrawn; remove it with `p2hp rm {0}`\n", job);
}

}  // namespace p2hp::cli

#include "apps/p2hp/submit/tentative_job.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>

#include "datapool/client/job_calls.hpp"

namespace p2hp::cli {
namespace {

/// How long a command that is ending waits for the pool.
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
  struct sigaction action{};
  action.sa_handler = pass_on;
  action.sa_flags = SA_RESTART | SA_RESETHAND;  // a second one ends the command at once
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    ::sigaction(number, nullptr, &earlier_actions_[number]);
    if (earlier_actions_[number].sa_handler != SIG_IGN) ::sigaction(number, &action, nullptr);
  }
}

TentativeJob::~TentativeJob() {
  remove();
  if (watcher_.joinable()) keep();
}

wire::JobStatus TentativeJob::submit(wire::JobSpec spec, const datapool::Shipment& files) {
  const std::scoped_lock lock(submitting_);
  wire::JobStatus status = datapool::job_calls::submit(session_, std::move(spec), files);
  job_ = status.id();
  return status;
}

void TentativeJob::keep() {
  for (const auto& [number, action] : earlier_actions_) ::sigaction(number, &action, nullptr);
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
  wire::RemoveJob request;
  request.set_job(job_);
  if (request.job() == 0) return;
  std::future<wire::Message> answer = session_.ask(wire::DATAPOOL, wrap(request));
  if (answer.wait_for(patience) == std::future_status::ready) {
    const wire::Message reply = answer.get();
    if (reply.has_done() || unexpected(reply).code() == ErrorCode::not_found) return;
  }
  fmt::print(stderr, "p2hp: job {0} could not be withdrawn; remove it with `p2hp rm {0}`\n",
             request.job());
}

}  // namespace p2hp::cli

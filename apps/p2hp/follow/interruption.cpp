#include "apps/p2hp/follow/interruption.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <list>

namespace p2hp::cli {
namespace {

std::atomic<const std::string*> farewell;

void say_farewell(int number) {
  const std::string& text = *farewell;
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, text.data(), text.size());
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

void explain_interruption(const datapool::Session& session, const wire::JobStatus& job,
                          Follower follower, const Destination& destination) {
  // A handler may read one at any time, also while the process exits.
  static auto& texts = *new std::list<std::string>;
  const bool stops = session.is_private() && follower == Follower::submitter && !job.detached();
  const std::string get = get_command(JobId{job.id()}, destination);
  farewell = &texts.emplace_back(
      stops ? fmt::format("\njob {0} was stopped, since it ran on the private pool\n"
                          "  get what has finished:  {1}\n"
                          "  run the rest:           p2hp retry {0}\n",
                          job.id(), get)
            : fmt::format("\njob {0} goes on\n"
                          "  reattach:         p2hp watch {0}, or p2hp wait {0}\n"
                          "  get its results:  {1}\n"
                          "  cancel it:        p2hp cancel {0}\n",
                          job.id(), get));
  for (const int number : {SIGINT, SIGTERM, SIGPIPE}) {
    if (std::signal(number, say_farewell) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

}  // namespace p2hp::cli

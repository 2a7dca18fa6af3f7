#include "apps/clustalw/job/agent.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>

#include "apps/clustalw/job/agent_link.hpp"
#include "apps/clustalw/job/messages.hpp"

namespace p2hp::clustalw {
namespace {

void send_order(int socket, AgentOrder order) {
  send_values(socket, std::span(&order, 1));
}

/// While it lives, the first Ctrl-C has the agent cancel the job. The destructor raises it again.
class CancelOnInterrupt {
 public:
  explicit CancelOnInterrupt(int socket) {
    agent = socket;
    struct sigaction cancelling{};
    cancelling.sa_handler = [](int) {
      caught = true;
      send_order(agent, AgentOrder::cancel_job);
    };
    cancelling.sa_flags = int(SA_RESETHAND);
    ::sigaction(SIGINT, nullptr, &before_);
    if (before_.sa_handler != SIG_IGN) ::sigaction(SIGINT, &cancelling, nullptr);
  }
  CancelOnInterrupt(const CancelOnInterrupt&) = delete;

  ~CancelOnInterrupt() {
    ::sigaction(SIGINT, &before_, nullptr);
    if (caught) std::raise(SIGINT);
  }

 private:
  static inline std::atomic<int> agent = -1;
  static inline std::atomic<bool> caught = false;
  struct sigaction before_{};
};

void require_agent(bool is_there) {
  if (is_there) return;
  throw Error(ErrorCode::failed,
              "p2hp-clustalw-agent has ended early; run the command again, which reuses the "
              "finished pairs");
}

}  // namespace

Agent::Agent() {
  std::string program = program_beside_this("p2hp-clustalw-agent");
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()),
          "cannot make a socket");
  socket_ = Descriptor(ends[0]);
  const Descriptor its_end(ends[1]);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, its_end.get(), agent_socket);
  const std::array<char*, 2> argv = {program.data(), nullptr};
  const int failure = ::posix_spawn(&process_, argv[0], &actions, nullptr, argv.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  errno = failure;
  if (failure != 0) throw os_error("cannot start " + program);
}

Agent::~Agent() {
  socket_.close();
  TEMP_FAILURE_RETRY(::waitpid(process_, nullptr, 0));
}

PairTable<std::uint32_t> Agent::align_pairs(std::span<const Sequence> sequences, SequenceType type,
                                            const PairwiseOptions& options) {
  const int socket = socket_.get();
  const std::string shared = encode_sequences(type, sequences, options.costs);
  const AgentRequest request{shared.size(), options.pairs_per_task.value_or(0), options.check,
                             options.quiet ? 1U : 0U};
  require_agent(send_values(socket, std::span(&request, 1)) &&
                send_values(socket, std::span(shared)));

  const CancelOnInterrupt on_interrupt(socket);
  AgentAnswer answer;
  require_agent(receive_values(socket, std::span(&answer, 1)));
  if (answer.error_bytes > 0) {
    std::string text(answer.error_bytes, ' ');
    require_agent(receive_values(socket, std::span(text)));
    throw Error(static_cast<ErrorCode>(answer.error_code), text);
  }
  PairTable<std::uint32_t> identities(sequences.size());
  require_agent(receive_values(socket, identities.values()));
  return identities;
}

void Agent::remove_job() {
  send_order(socket_.get(), AgentOrder::remove_job);
  AgentAnswer none;
  receive_values(socket_.get(), std::span(&none, 1));  // until the agent has ended
}

}  // namespace p2hp::clustalw

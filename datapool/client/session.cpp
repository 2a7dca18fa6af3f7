#include "datapool/client/session.hpp"

#include <fmt/format.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "datapool/client/files.hpp"
#include "datapool/client/private_pool.hpp"
#include "datapool/client/session_folder.hpp"
#include "fdtp/messages/shell.hpp"

namespace p2hp::datapool {
namespace {

void tell_user(const std::string& text) {
  fmt::print(stderr, "p2hp: {}\n", text.substr(text.find(": ") + 2));  // without the role's name
}

wire::Role user_role(const Home& home, const wire::NodeSettings& settings) {
  for (const wire::Role role : {wire::OWNER, wire::USER}) {
    if (find_member(settings, role) != nullptr) return role;
  }
  throw Error(ErrorCode::denied,
              home.folder().string() +
                  " has joined its pool, but not as a user; run `p2hp invite --role user` on the "
                  "pool's server, and `p2hp join` here with what it prints");
}

std::string private_advice(const Home& home) {
  return "the private pool has stopped; see " + (home / "p2hp.log").string() +
         ", and run this again";
}

std::unique_ptr<TlsContext> make_tls(const Home& home, wire::Role role) {
  auto tls = std::make_unique<TlsContext>(home.authority().certificate);
  tls->add_identity(role, home.identity(role));
  return tls;
}

}  // namespace

struct Session::State {
  State(const Home& user_home, const Options& options)
      : private_pool(user_home.is_set_up()
                         ? nullptr
                         : std::make_unique<PrivatePool>(user_home, options.p2hp_program)),
        home(private_pool ? private_pool->home() : user_home),
        settings(home.settings()),
        role(user_role(home, settings)),
        // A private pool that has died does not come back by itself.
        patience(private_pool ? dial_limit : options.patience),
        tls(make_tls(home, role)),
        network(loop, *tls, {settings.pool().begin(), settings.pool().end()}, tell_user),
        caller(patience, random_seed(), private_pool ? private_advice(home) : Caller::usual_advice),
        shell(network, role, false, caller),
        files(*tls, role, network.pool()),
        thread([this] { loop.run(); }) {}

  ~State() { loop.stop(); }

  /// Made on first use, so that a command that only reports works on a full disk.
  const SessionFolder& folder() {
    const std::scoped_lock lock(folder_mutex);
    if (own_folder) return *own_folder;
    if (!private_pool) SessionFolder::sweep(home);  // a private pool sweeps for itself
    return own_folder.emplace(home);
  }

  std::unique_ptr<PrivatePool> private_pool;
  Home home;
  wire::NodeSettings settings;
  wire::Role role;
  std::optional<Duration> patience;
  std::unique_ptr<TlsContext> tls;
  EventLoop loop;
  Network network;
  Caller caller;
  Shell shell;
  std::mutex files_mutex;
  FileClient files;
  bool has_transferred = false;
  std::mutex folder_mutex;
  std::optional<SessionFolder> own_folder;
  std::atomic<bool> may_count_workers = true;
  bool counted_no_workers = false;
  std::jthread thread;
};

Session::Session(const Home& home, const Options& options)
    : state_(std::make_unique<State>(home, options)) {}

Session::~Session() = default;

bool Session::is_private() const {
  return state_->private_pool != nullptr;
}

PoolClock Session::clock() {
  const std::int64_t reading = call<wire::Directory>(wire::DATAPOOL, wire::Locate()).clock();
  return {Clock::now(), reading};
}

const fs::path& Session::scratch() {
  return state_->folder().scratch();
}

void Session::remove_at_end(JobId job) {
  state_->folder().add_job(job);
}

void Session::ask(wire::Role role, wire::Message request, Caller::Answered answered) {
  state_->loop.post([&state = *state_, role, request = std::move(request),
                     answered = std::move(answered)]() mutable {
    state.caller.ask(role, std::move(request), std::move(answered));
    state.shell.advance_soon();
  });
}

std::future<wire::Message> Session::ask(wire::Role role, wire::Message request) {
  const auto promise = std::make_shared<std::promise<wire::Message>>();
  std::future<wire::Message> answer = promise->get_future();
  ask(role, std::move(request),
      [promise](wire::Message&& reply) { promise->set_value(std::move(reply)); });
  return answer;
}

bool Session::await_work(const std::future<wire::Message>& answer) {
  if (answer.wait_for(1s) == std::future_status::ready) return true;
  if (!state_->may_count_workers.exchange(false)) return false;
  ask(wire::MONITOR, wrap(wire::GetCapacity()), [&state = *state_](wire::Message&& count) {
    const bool none = count.has_capacity() && count.capacity().slots() == 0;
    // A monitor that has only just taken over has not heard from the dispatchers yet.
    const bool still_none = std::exchange(state.counted_no_workers, none) && none;
    if (still_none)
      state.shell.note("no worker is online; the job waits for one (see `p2hp workers`)");
    state.may_count_workers = !still_none;
  });
  return false;
}

void Session::persist(const std::function<void()>& transfer) {
  const std::scoped_lock lock(state_->files_mutex);
  // Patience begins with the pool's first answer to a call, and a transfer may come before any.
  if (!std::exchange(state_->has_transferred, true)) ask(wire::DATAPOOL, wrap(wire::Locate()));
  for (Backoff backoff(random_seed());; std::this_thread::sleep_for(backoff.next())) {
    try {
      return transfer();
    } catch (const Error& error) {
      if (!error.retryable()) throw;
    }
    call<wire::Directory>(wire::DATAPOOL, wire::Locate());  // waits out an outage, or gives up
  }
}

void Session::put_files(const std::vector<transfer::Outgoing>& files) {
  std::span<const transfer::Outgoing> rest = files;
  persist([&] { state_->files.put({}, rest); });
}

void Session::get_files(const std::vector<transfer::Incoming>& files, JobId job) {
  std::span<const transfer::Incoming> rest = files;
  persist([&] { state_->files.get({number(job)}, rest); });
}

}  // namespace p2hp::datapool

#include "datapool/client/session.hpp"
#include "datapool/client/joining.hpp"

#include <fmt/format.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "datapool/client/bundles.hpp"
#include "datapool/client/private_pool.hpp"
#include "datapool/client/session_folder.hpp"
#include "datapool/client/table/connection.hpp"
#include "fdtp/identity/renewal.hpp"
#include "fdtp/identity/signatures.hpp"
#include "fdtp/messages/known_sites.hpp"
#include "fdtp/messages/shell.hpp"
#include "fdtp/tls/no_master.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::datapool {
namespace {

constexpr Duration counting_interval = 1s;
constexpr Duration renewal_interval = 1h;
/// How long a command that has finished waits for its new certificate.
constexpr Duration renewal_patience = 2s;
/// Even for those who otherwise wait for ever: that a key cannot be reached is an answer.
constexpr Duration table_patience = 10s;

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

std::unique_ptr<TlsContext> make_tls(const Home& home, wire::Role role, const Identity& identity) {
  auto tls = std::make_unique<TlsContext>(home.authority().certificate);
  tls->add_identity(role, identity);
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
        role(options.acting_for ? options.acting_for->role : user_role(home, settings)),
        keeps_results(options.keeps_results),
        // A private pool that has died does not come back by itself.
        patience(private_pool ? dial_limit : options.patience),
        identity(options.acting_for ? issue_identity(home.authority(), *options.acting_for)
                                    : current_identity(home, role)),
        tls(make_tls(home, role, identity)),
        network(
            loop, *tls, {settings.pool().begin(), settings.pool().end()},
            // without the role's name
            [this](const std::string& note) { tell(printable(note.substr(note.find(": ") + 2))); }),
        caller(patience, random_seed(), private_pool ? private_advice(home) : advice_on_silence()),
        shell(network, role, false, caller),
        files(*tls, role, network.pool()),
        thread([this, renews = !options.acting_for] {
          if (renews) {
            caller.watch_directory(
                [this](const wire::Directory& directory) { renew_if_due(directory.clock()); });
          }
          loop.run();
        }) {}

  ~State() {
    if (table) table->finish();
    std::unique_lock lock(renewal_mutex);
    renewed.wait_for(lock, renewal_patience, [this] { return !renewing; });
    loop.stop();
  }

  void renew_if_due(std::int64_t pool_clock) {
    if (Clock::now() < next_renewal) return;
    next_renewal = Clock::now() + renewal_interval;
    if (!renewal_is_due(certificate, pool_clock)) return;
    set_renewing(true);
    caller.ask(wire::DATAPOOL, wrap(renewal_request(identity)), [this](wire::Message&& answer) {
      try {
        certificate = unwrap<wire::Joined>(std::move(answer)).certificate();
        tls->add_identity(role, {certificate, identity.key});
        store_renewal(home, role, certificate);
      } catch (const Error& error) {
        if (!error.retryable()) tell("cannot renew the certificate: " + printable(error.what()));
      }
      set_renewing(false);
    });
  }

  void set_renewing(bool now) {
    const std::scoped_lock lock(renewal_mutex);
    renewing = now;
    renewed.notify_all();
  }

  void tell(const std::string& news) {
    const std::string line = "p2hp: " + news + "\n";
    const std::scoped_lock lock(listener_mutex);
    if (listener) return listener(line);
    fmt::print(stderr, "{}", line);
  }

  /// Made on first use, so that a command that only reports works on a full disk.
  const SessionFolder& folder() {
    const std::scoped_lock lock(folder_mutex);
    if (own_folder) return *own_folder;
    if (!private_pool) SessionFolder::sweep(home);  // a private one was swept at the start
    return own_folder.emplace(home);
  }

  std::unique_ptr<PrivatePool> private_pool;
  Home home;
  wire::NodeSettings settings;
  wire::Role role;
  bool keeps_results;
  std::optional<Duration> patience;
  std::mutex listener_mutex;
  std::function<void(const std::string&)> listener;
  const Identity identity;  // as at the start; its key never changes
  std::unique_ptr<TlsContext> tls;
  EventLoop loop;
  Network network;
  KnownSites known_sites{home, network};
  Caller caller;
  Shell shell;
  std::mutex files_mutex;
  FileClient files;
  bool has_transferred = false;
  std::mutex folder_mutex;
  std::optional<SessionFolder> own_folder;
  std::atomic<bool> may_count_workers = true;
  std::atomic<Instant> next_count = Clock::now() + counting_interval;
  unsigned counts_without_workers = 0;
  std::string certificate = identity.certificate;
  Instant next_renewal{};
  std::mutex renewal_mutex;
  std::condition_variable renewed;
  bool renewing = false;
  std::once_flag table_is_made;
  std::optional<table::Connection> table;
  std::jthread thread;
};

Session::Session(const Home& home, const Options& options)
    : state_(std::make_unique<State>(home, options)) {
  if (!is_private()) return;
  // The pool does this too, but a command that follows Ctrl-C at once must find the job stopped.
  for (wire::Message& request : SessionFolder::sweep(state_->home)) {
    ask(wire::DATAPOOL, std::move(request));
  }
}

Session::~Session() = default;

bool Session::is_private() const {
  return state_->private_pool != nullptr;
}

const Peer& Session::member() const {
  return state_->shell.member();
}

void Session::dismiss() {
  state_->loop.post([&state = *state_] {
    state.caller.dismiss();
    state.shell.advance_soon();
  });
}

void Session::sign(wire::JobSpec& spec) const {
  sign_job(spec, state_->shell.member().name, state_->identity);
}

table::Connection& Session::table() {
  State& state = *state_;
  std::call_once(state.table_is_made,
                 [&] { state.table.emplace(state.network, state.role, table_patience); });
  return *state.table;
}

PoolClock Session::clock() {
  const std::int64_t reading = call<wire::Directory>(wire::DATAPOOL, wire::Locate()).clock();
  return {Clock::now(), reading};
}

const fs::path& Session::scratch() {
  return state_->folder().scratch();
}

void Session::end_with_session(JobId job) {
  state_->folder().add_job(job, state_->keeps_results);
}

void Session::tell(const std::string& news) {
  state_->tell(news);
}

void Session::listen(std::function<void(const std::string&)> listener) {
  const std::scoped_lock lock(state_->listener_mutex);
  state_->listener = std::move(listener);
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

bool Session::await_work(const std::future<wire::Message>& answer, Duration limit) {
  if (answer.wait_for(limit) == std::future_status::ready) return true;
  if (Clock::now() < state_->next_count.load()) return false;
  if (!state_->may_count_workers.exchange(false)) return false;
  state_->next_count = Clock::now() + counting_interval;
  ask(wire::MONITOR, wrap(wire::GetCapacity()), [&state = *state_](wire::Message&& count) {
    const bool none = count.has_capacity() && count.capacity().workers() == 0;
    state.counts_without_workers = none ? state.counts_without_workers + 1 : 0;
    // A monitor that has only just taken over has not heard from the dispatchers yet, and after a
    // failover the workers must first find the new master.
    const Duration grace = state.tls->has_sites() ? election_patience : counting_interval;
    const bool still_none = state.counts_without_workers * counting_interval > grace;
    if (still_none)
      state.shell.note("no worker is online; the job waits for one (see `p2hp workers`)");
    state.may_count_workers = !still_none;
  });
  return false;
}

std::unique_ptr<FileClient> Session::file_client(std::stop_token stop) const {
  return std::make_unique<FileClient>(*state_->tls, state_->role, state_->network.pool(),
                                      std::move(stop));
}

void Session::persist(const std::function<void()>& transfer, const std::stop_token& stop) {
  const std::scoped_lock lock(state_->files_mutex);
  // Patience begins with the pool's first answer to a call, and a transfer may come before any.
  if (!std::exchange(state_->has_transferred, true)) ask(wire::DATAPOOL, wrap(wire::Locate()));
  for (Backoff backoff(random_seed());; std::this_thread::sleep_for(backoff.next())) {
    try {
      return transfer();
    } catch (const Error& error) {
      if (!error.retryable()) throw;
    }
    // The answer comes when the outage is over, or patience has run out.
    std::future<wire::Message> answer = ask(wire::DATAPOOL, wrap(wire::Locate()));
    while (!stop.stop_requested() && answer.wait_for(50ms) != std::future_status::ready) continue;
    if (stop.stop_requested()) throw Error(ErrorCode::unavailable, "the transfer was given up");
    unwrap<wire::Directory>(answer.get());
  }
}

void Session::put_files(const std::vector<transfer::Outgoing>& files, const std::stop_token& stop) {
  std::span<const transfer::Outgoing> rest = files;
  persist([&] { state_->files.put({}, rest); }, stop);
}

void Session::get_files(const std::vector<transfer::Incoming>& files, JobId job) {
  get_unbundled(files, [&](std::span<const transfer::Incoming> rest) {
    persist([&] { state_->files.get({number(job)}, rest); });
  });
}

}  // namespace p2hp::datapool

#include "worker/os/sandbox.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>
#include <mutex>

#include "fdtp/values/time.hpp"
#include "worker/os/linux/folder_removal.hpp"
#include "worker/os/linux/gauges.hpp"
#include "worker/os/linux/launcher_process.hpp"
#include "worker/os/linux/minimal_root.hpp"
#include "worker/os/linux/stream_spool.hpp"
#include "worker/os/linux/task_files.hpp"
#include "worker/os/readable_folders.hpp"
#include "worker/os/software_places.hpp"

namespace p2hp::worker {
namespace {

/// A sandbox's folder: empty at first, and gone afterwards.
class Scratch {
 public:
  explicit Scratch(const fs::path& path) {
    make_private_folder(path);
    folder_ = open_file(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    path_ = resolve(path);
    empty_folder(folder_);
  }

  ~Scratch() {
    try {
      empty_folder(folder_);
      ::rmdir(path_.c_str());
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its next sandbox retries, and throws
    }
  }

  const fs::path& path() const { return path_; }

  static fs::path resolve(const fs::path& folder) {
    std::error_code error;
    fs::path resolved = fs::canonical(folder, error);
    if (!error) return resolved;
    throw Error(ErrorCode::failed, "cannot find " + folder.string() + ": " + error.message());
  }

 private:
  Descriptor folder_;
  fs::path path_;
};

/// The same options with paths that hold no links.
SandboxOptions resolved(SandboxOptions options, const Scratch& scratch) {
  options.scratch = scratch.path();
  if (options.inputs.empty()) {
    options.inputs = options.scratch / "no-inputs";
    make_readable_folder(options.inputs);
  }
  options.inputs = Scratch::resolve(options.inputs);
  if (!options.subtask_files.empty())
    options.subtask_files = Scratch::resolve(options.subtask_files);
  if (!options.table_door.empty()) options.table_door = Scratch::resolve(options.table_door);
  for (ShownFolder& folder : options.software.folders) {
    folder.source = Scratch::resolve(folder.source);
    if (!overlap(folder.source, options.scratch)) continue;
    throw Error(ErrorCode::invalid, "tasks may not read " + folder.source.string() +
                                        ", which holds the worker's folder");
  }
  return options;
}

void run_empty_task(Isolation isolation, const fs::path& scratch) {
  Sandbox sandbox({.isolation = isolation, .scratch = scratch, .output_limit = 4096});
  sandbox.start({"true"});
  const TaskExit exit = sandbox.wait();
  if (!exit.failure.empty()) throw Error(ErrorCode::failed, "a trial task failed: " + exit.failure);
}

}  // namespace

struct Sandbox::State {
  enum class Phase { idle, starting, running };

  explicit State(const SandboxOptions& options)
      : scratch(options.scratch), launcher(options.idle_priority) {}

  void require_task() const {
    if (phase != Phase::running) throw Error(ErrorCode::invalid, "the sandbox runs no task");
  }

  void order(Order::Kind kind) {
    const std::scoped_lock lock(mutex);
    launcher.channel().send_order(kind);
  }

  void set_frozen(bool frozen) noexcept {
    const std::scoped_lock lock(mutex);
    if (gauges->frozen.exchange(frozen) == frozen) return;
    const Instant now = Clock::now();
    if (!frozen) frozen_before += now - frozen_at;
    frozen_at = now;
    if (phase == Phase::running) launcher.channel().send_order(Order::Kind::notice);
  }

  Scratch scratch;  // before the launcher, so that files are removed after the last process
  LauncherProcess launcher;
  Mapped<Gauges> gauges;
  std::optional<JobFiles> job_files;
  Descriptor wake_up{checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "cannot create an event")};
  std::optional<TaskFiles> files;          ///< If the task has any.
  std::optional<TaskReport> early_report;  ///< Of a task that ended instead of pausing.

  std::mutex mutex;  // for sending, for changing these, and for reading them on other threads
  Phase phase = Phase::idle;
  bool must_end = false;
  Instant frozen_at;
  Duration frozen_before{0};

  std::mutex spooling;  // apart from the other, since the event loop must not wait for the disk
  StreamSpool output{scratch.path() / "output"};
  StreamSpool error{scratch.path() / "error"};
};

Sandbox::Sandbox(const SandboxOptions& options) : state_(std::make_unique<State>(options)) {
  const SandboxOptions plain = resolved(options, state_->scratch);
  TaskSite site = {
      .path = task_folder_in(plain.scratch),
      .inputs = plain.inputs,
      .shown_inputs = plain.isolation == Isolation::namespaces ? inputs_in_root : plain.inputs};
  JobFiles& job_files = state_->job_files.emplace(std::move(site), plain.isolation);
  constexpr std::string_view cannot_share = "cannot share memory with the launcher";
  const Descriptor gauges(checked(::memfd_create("gauges", MFD_CLOEXEC), cannot_share));
  checked(::ftruncate(gauges.get(), sizeof(Gauges)), cannot_share);
  state_->gauges = map_shared<Gauges>(gauges);
  state_->launcher.channel().send_options(plain, job_files.mounted());
  state_->launcher.channel().send_descriptors(std::array{gauges.get()});
  state_->launcher.channel().receive_ready();
  job_files.mend();
}

Sandbox::~Sandbox() = default;

void Sandbox::start(const std::vector<std::string>& argv,
                    const std::vector<std::string>& environment, Descriptor socket,
                    const TaskTerms& terms) {
  State& state = *state_;
  std::unique_lock lock(state.mutex);
  if (state.phase != State::Phase::idle) {
    throw Error(ErrorCode::invalid, "the sandbox is running a task already");
  }
  state.phase = State::Phase::starting;
  state.must_end = false;
  const Instant last_change = state.frozen_at;
  // Copying may be long, and so may sending to a launcher that gets no CPU. Nobody else sends in
  // this phase.
  lock.unlock();
  if (TaskFiles::are_needed_by(terms)) state.files.emplace(*state.job_files, terms);
  std::vector<int> descriptors = [&] {
    const std::scoped_lock no_peeking(state.spooling);
    return std::vector{state.output.prepare().get(), state.error.prepare().get()};
  }();
  if (socket) descriptors.push_back(socket.get());
  if (terms.standard_input >= 0) descriptors.push_back(terms.standard_input);
  state.launcher.channel().send_request({.argv = argv,
                                         .environment = environment,
                                         .limits = terms.limits,
                                         .keeps_folder = state.files.has_value(),
                                         .has_checkpoints = !terms.checkpoints.empty(),
                                         .has_input = terms.standard_input >= 0},
                                        descriptors);
  lock.lock();
  state.phase = State::Phase::running;
  if (state.frozen_at != last_change || state.gauges->signals != 0)
    state.launcher.channel().send_order(Order::Kind::notice);
  if (state.must_end) state.launcher.channel().send_order(Order::Kind::end);
}

TaskExit Sandbox::wait() {
  State& state = *state_;
  state.require_task();
  TaskReport report = state.early_report ? std::move(*state.early_report)
                                         : state.launcher.channel().receive_report();
  state.early_report.reset();
  if (state.files) {
    state.files->collect(report.exit, report.writers);
    state.files.reset();
    state.order(Order::Kind::clear);
    state.launcher.channel().receive_ready();
  }
  state.job_files->mend();
  {
    const std::scoped_lock lock(state.mutex);
    state.phase = State::Phase::idle;
  }
  const std::scoped_lock no_peeking(state.spooling);
  report.exit.output_file = state.output.conclude(report.output_spooled);
  report.exit.error_file = state.error.conclude(report.error_spooled);
  return std::move(report.exit);
}

std::optional<TaskExit> Sandbox::wait_for(std::chrono::milliseconds time) {
  state_->require_task();
  if (state_->early_report) return wait();
  std::array<pollfd, 2> events = {
      {{state_->launcher.channel().descriptor(), POLLIN}, {state_->wake_up.get(), POLLIN}}};
  const auto& [reported, woken] = events;
  const int patience = static_cast<int>(std::clamp<std::int64_t>(time.count(), 0, INT_MAX));
  checked(TEMP_FAILURE_RETRY(::poll(events.data(), events.size(), patience)),
          "cannot wait for a task");
  eventfd_t calls = 0;
  if (woken.revents != 0) ::eventfd_read(woken.fd, &calls);
  if (reported.revents == 0) return std::nullopt;
  return wait();
}

Snapshot Sandbox::take_snapshot(const fs::path& folder) {
  State& state = *state_;
  state.require_task();
  if (state.early_report || !state.files || !state.files->checkpoint_has_changed()) return {};
  state.order(Order::Kind::pause);
  TaskReport report = state.launcher.channel().receive_report();
  if (report.has_ended) {
    state.early_report = std::move(report);
    return {};
  }
  Snapshot snapshot = state.files->copy_checkpoint(report.writers, folder);
  if (state.files->checkpoint_is_excessive()) end_task();
  state.order(Order::Kind::resume);
  return snapshot;
}

void Sandbox::wake() noexcept {
  ::eventfd_write(state_->wake_up.get(), 1);
}

void Sandbox::end_task() noexcept {
  const std::scoped_lock lock(state_->mutex);
  if (std::exchange(state_->must_end, true) || state_->phase != State::Phase::running) return;
  state_->launcher.channel().send_order(Order::Kind::end);
}

// As with the kernel, two of a kind that wait become one, and stopping and going on undo each
// other.
void Sandbox::signal(int number) noexcept {
  constexpr std::uint32_t stopping = 1U << SIGSTOP | 1U << SIGTSTP | 1U << SIGTTIN | 1U << SIGTTOU;
  const std::uint32_t bit = 1U << number;
  const std::scoped_lock lock(state_->mutex);
  std::atomic<std::uint32_t>& waiting = state_->gauges->signals;
  if (number == SIGCONT) waiting &= ~stopping;
  if ((bit & stopping) != 0) waiting &= ~(1U << SIGCONT);
  const bool is_news = waiting.fetch_or(bit) == 0 || number == SIGKILL;
  if (is_news && state_->phase == State::Phase::running)
    state_->launcher.channel().send_order(Order::Kind::notice);
}

void Sandbox::freeze() noexcept {
  state_->set_frozen(true);
}

void Sandbox::thaw() noexcept {
  state_->set_frozen(false);
}

Duration Sandbox::frozen_time() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->frozen_before + (state_->gauges->frozen ? Clock::now() - state_->frozen_at : 0s);
}

void Sandbox::allow(Space most) noexcept {
  state_->gauges->allowed.store(most);
}

Space Sandbox::usage() const noexcept {
  return state_->gauges->used.load();
}

Printed Sandbox::peek(TaskStream stream, std::uint64_t offset, std::size_t most) const {
  const std::scoped_lock lock(state_->spooling);
  return (stream == TaskStream::output ? state_->output : state_->error).read(offset, most);
}

void Sandbox::interrupt() noexcept {
  state_->launcher.channel().hang_up();
}

Isolation probe_isolation(const fs::path& scratch) {
  std::string reasons;
  for (const auto& [isolation, name] : {std::pair(Isolation::namespaces, "namespaces"),
                                        std::pair(Isolation::landlock, "Landlock")}) {
    try {
      run_empty_task(isolation, scratch);
      return isolation;
    } catch (const Error& error) {
      reasons.append("\n  with ").append(name).append(": ").append(error.what());
    }
  }
  throw Error(ErrorCode::failed, "this PC cannot shut tasks in" + reasons);
}

}  // namespace p2hp::worker

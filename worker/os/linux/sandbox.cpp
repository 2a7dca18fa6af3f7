#include "worker/os/sandbox.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "worker/os/linux/folder_removal.hpp"
#include "worker/os/linux/launcher_process.hpp"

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

void run_empty_task(Isolation isolation, const fs::path& scratch) {
  Sandbox sandbox({.isolation = isolation, .scratch = scratch, .output_limit = 4096});
  sandbox.start({"true"});
  const TaskExit exit = sandbox.wait();
  if (!exit.failure.empty()) throw Error(ErrorCode::failed, "a trial task failed: " + exit.failure);
}

}  // namespace

struct Sandbox::State {
  explicit State(const fs::path& folder) : scratch(folder) {}

  fs::path spool_path() const { return scratch.path() / "output"; }

  Scratch scratch;  // before the launcher, so that files are removed after the last process
  LauncherProcess launcher;
  Descriptor spool;  ///< Kept for as long as no task has needed it.
  bool running = false;
};

Sandbox::Sandbox(const SandboxOptions& options) : state_(std::make_unique<State>(options.scratch)) {
  SandboxOptions resolved = options;
  resolved.scratch = state_->scratch.path();
  if (options.inputs.empty()) {
    resolved.inputs = resolved.scratch / "no-inputs";
    checked(::mkdir(resolved.inputs.c_str(), 0755), "cannot create " + resolved.inputs.string());
    checked(::chmod(resolved.inputs.c_str(), 0755), "cannot open " + resolved.inputs.string());
  } else {
    resolved.inputs = Scratch::resolve(options.inputs);
  }
  state_->launcher.channel().send_options(resolved);
  state_->launcher.channel().receive_ready();
}

Sandbox::~Sandbox() = default;

void Sandbox::start(const std::vector<std::string>& argv,
                    const std::vector<std::string>& environment, Descriptor socket,
                    const TaskTerms&) {
  if (state_->running) throw Error(ErrorCode::invalid, "the sandbox is running a task already");
  if (!state_->spool) {
    ::unlink(state_->spool_path().c_str());  // in case the caller had no use for the last one
    state_->spool = open_file(state_->spool_path(), O_WRONLY | O_CREAT | O_EXCL);
  }
  state_->launcher.channel().send_request({argv, environment}, state_->spool, socket);
  state_->running = true;
}

TaskExit Sandbox::wait() {
  if (!state_->running) throw Error(ErrorCode::invalid, "the sandbox has no task to wait for");
  TaskReport report = state_->launcher.channel().receive_report();
  state_->running = false;
  if (report.spooled) state_->spool.close();
  return {.failure = std::move(report.failure),
          .output = std::move(report.output),
          .output_file = report.spooled ? state_->spool_path() : fs::path(),
          .error_tail = std::move(report.error_tail)};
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

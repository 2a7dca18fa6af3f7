#include <p2hp/main_api.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <deque>

#include "datapool/client/job_calls.hpp"
#include "datapool/client/result_reader.hpp"
#include "datapool/client/task_sender.hpp"
#include "fdtp/schema/job_spec.hpp"
#include "fdtp/slot/protocol.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp {

namespace job_calls = datapool::job_calls;

struct Job::State {
  State(std::shared_ptr<datapool::Session> pool, const wire::JobStatus& status, std::uint64_t read)
      : session(std::move(pool)),
        id{status.id()},
        sender(std::make_shared<datapool::TaskSender>(*session, id, status.tasks(),
                                                      status.state() != wire::JobStatus::OPEN)),
        reader(*session, id, read),
        position(read) {}

  ~State() { sender->drain(silence_limit); }

  /// False once there are no more.
  bool read_more();

  std::shared_ptr<datapool::Session> session;
  JobId id;
  std::shared_ptr<datapool::TaskSender> sender;
  datapool::ResultReader reader;
  std::vector<wire::Result> page;
  std::span<wire::Result> undelivered;
  std::deque<Result> ready;
  std::atomic<std::uint64_t> position;
  std::atomic<bool> cancelled_here = false;
};

bool Job::State::read_more() {
  if (undelivered.empty()) {
    // A result that was never submitted must not be waited for.
    while (!reader.is_ready()) {
      if (!cancelled_here) sender->check();
    }
    page = reader.read();
    undelivered = page;
  }
  if (undelivered.empty() && reader.status().state() == wire::JobStatus::CANCELLED &&
      !cancelled_here) {
    throw Error(ErrorCode::failed, fmt::format("job {} was cancelled", number(id)));
  }
  undelivered =
      reader.deliver_some(undelivered, [this](wire::Result& result, const fs::path& file) {
        std::string error = result.failure();
        if (!error.empty() && !result.error_tail().empty()) error += "\n" + result.error_tail();
        ready.push_back({result.index(),
                         file.empty() ? std::move(*result.mutable_output()) : read_file(file),
                         std::move(error)});
      });
  return !ready.empty();
}

Job::Job(std::unique_ptr<State> state) : state_(std::move(state)) {}
Job::Job(Job&&) noexcept = default;
Job& Job::operator=(Job&&) noexcept = default;
Job::~Job() = default;

std::uint64_t Job::id() const {
  return number(state_->id);
}

std::uint64_t Job::size() const {
  return state_->sender->count();
}

std::uint64_t Job::position() const {
  return state_->position;
}

std::uint64_t Job::submit(std::string_view input) {
  if (input.size() > limits::subtask_value) {
    throw Error(ErrorCode::invalid,
                fmt::format("a subtask's input has at most {} bytes", limits::subtask_value));
  }
  wire::Task task;
  if (input.size() <= limits::inline_value) {
    task.set_input(input.data(), input.size());
  } else {
    const Blob blob = Blob::of(input);
    state_->session->put_files({{blob, input}});
    *task.mutable_large_input() = to_wire(blob);
  }
  return state_->sender->add(std::move(task));
}

void Job::close() {
  state_->sender->close();
}

void Job::cancel() {
  state_->cancelled_here = true;
  job_calls::cancel(*state_->session, state_->id);
}

std::optional<Result> Job::next() {
  if (state_->ready.empty() && !state_->read_more()) return std::nullopt;
  Result result = std::move(state_->ready.front());
  state_->ready.pop_front();
  ++state_->position;
  return result;
}

Pool Pool::connect(const fs::path& p2hp_program) {
  auto session = std::make_shared<datapool::Session>(
      Home::from_environment(), datapool::Session::Options{.p2hp_program = p2hp_program});
  session->call<wire::Directory>(wire::DATAPOOL, wire::Locate());
  return Pool(std::move(session));
}

unsigned Pool::slots() const {
  return session_->call<wire::Capacity>(wire::MONITOR, wire::GetCapacity()).slots();
}

Job Pool::open_job(const JobOptions& options) {
  if (!fs::is_regular_file(options.program) || ::access(options.program.c_str(), X_OK) != 0) {
    throw Error(ErrorCode::invalid, "the subtask program " + in_quotes(options.program.string()) +
                                        " is not an executable file");
  }
  const std::string program = options.program.filename();
  datapool::Shipment files;
  files.add(options.program, program);
  for (const auto& [name, bytes] : options.shared) files.add_bytes(bytes, slot::shared_file(name));

  wire::JobSpec spec;
  spec.set_name(options.name.empty() ? program : options.name);
  spec.add_command("./" + program);
  spec.mutable_command()->Add(options.arguments.begin(), options.arguments.end());
  spec.set_warm(true);
  spec.set_retries(options.retries);
  const wire::JobStatus status = job_calls::submit(*session_, std::move(spec), files);
  return Job(std::make_unique<Job::State>(session_, status, 0));
}

Job Pool::attach(std::uint64_t job_id, std::uint64_t position) {
  const wire::JobStatus status = job_calls::status(*session_, JobId{job_id});
  if (position > results_recorded(status)) {
    throw Error(ErrorCode::invalid, fmt::format("job {} has only {} results, not {}", job_id,
                                                results_recorded(status), position));
  }
  return Job(std::make_unique<Job::State>(session_, status, position));
}

}  // namespace p2hp

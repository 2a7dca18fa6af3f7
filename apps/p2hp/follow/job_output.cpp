#include "apps/p2hp/follow/job_output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

#include "datapool/client/reorder_buffer.hpp"
#include "datapool/client/result_reader.hpp"
#include "fdtp/schema/job_spec.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

constexpr std::uint64_t most_failures_shown = 20;

/// A task's standard error, which must not drive the terminal.
void print_error_text(std::string_view text, std::string_view indent) {
  if (text.size() >= limits::error_text) fmt::print(stderr, "{}[...]\n", indent);
  while (!text.empty()) {
    std::string line(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    std::ranges::replace(line, '\t', ' ');
    fmt::print(stderr, "{}{}\n", indent, printable(line));
  }
}

class Printer {
 public:
  Printer(datapool::Session& session, wire::JobStatus job)
      : job_(std::move(job)),
        reader_(session, JobId{job_.id()}),
        order_([&session] { return session.scratch(); }) {}

  std::uint64_t results_read() const { return read_; }

  /// False if the job has ended and has no more.
  bool print_next_page() {
    std::vector<wire::Result> page = reader_.read();
    if (reader_.status().id() != 0) job_ = reader_.status();
    read_ += page.size();
    for (wire::Result& result : page) order_.add(std::move(result));
    print_those_in_order();
    return !page.empty();
  }

  int finish() {
    order_.skip_gaps();
    print_those_in_order();
    const std::uint64_t missing = job_.tasks() - read_;
    if (failures_ > 1)
      fmt::print(stderr, "error: {} of {} tasks failed\n", failures_, job_.tasks());
    if (job_.state() == wire::JobStatus::CANCELLED) {
      fmt::print(stderr, "error: job {} was cancelled; {} of its {} tasks have no result\n",
                 job_.id(), missing, job_.tasks());
    } else if (missing > 0 || !has_ended(job_)) {
      fmt::print(stderr,
                 "error: job {0} is still running; {1} of its {2} tasks have no result yet; see "
                 "`p2hp wait {0}`\n",
                 job_.id(), missing, job_.tasks());
    }
    return job_.state() == wire::JobStatus::FINISHED && failures_ == 0 && missing == 0 ? 0 : 1;
  }

 private:
  void print_those_in_order() {
    for (std::vector<wire::Result> batch; !(batch = order_.take()).empty(); flush()) {
      for (std::span<wire::Result> rest = batch; !rest.empty();) {
        rest = reader_.deliver_some(
            rest, [this](const auto& result, const auto& file) { print(result, file); });
      }
    }
  }

  void print(const wire::Result& result, const fs::path& large_output) {
    unwritten_ += result.output();
    if (!large_output.empty()) copy_out(large_output);
    if (result.failure().empty() && result.error_tail().empty()) return;
    flush();
    if (result.failure().empty()) return print_error_text(result.error_tail(), "");
    if (++failures_ > most_failures_shown) return;
    const bool alone = job_.array().empty() && !job_.warm();
    fmt::print(
        stderr, "error: {} failed{}: {}\n",
        alone ? "the task" : fmt::format("task {}", array_value(job_.array(), result.index())),
        result.tries() > 1 ? fmt::format(" {} times", result.tries()) : "",
        printable(result.failure()));
    print_error_text(result.error_tail(), "       ");
  }

  void copy_out(const fs::path& path) {
    flush();
    const Descriptor file = open_file(path, O_RDONLY);
    std::vector<char> buffer(transfer::chunk_size);
    while (const std::size_t size = read_some(file.get(), buffer)) {
      write_all(STDOUT_FILENO, {buffer.data(), size});
    }
  }

  void flush() {
    write_all(STDOUT_FILENO, unwritten_);
    unwritten_.clear();
  }

  wire::JobStatus job_;
  datapool::ResultReader reader_;
  datapool::ReorderBuffer order_;
  std::string unwritten_;
  std::uint64_t read_ = 0;
  std::uint64_t failures_ = 0;
};

void explain_interruption(const wire::JobStatus& job) {
  static std::string farewell;
  farewell = fmt::format(
      "\njob {0} goes on; follow it with `p2hp wait {0}` and `p2hp get {0}`, or end it "
      "with `p2hp cancel {0}`\n",
      job.id());
  const auto say_farewell = [](int number) {
    [[maybe_unused]] const ssize_t written =
        ::write(STDERR_FILENO, farewell.data(), farewell.size());
    std::signal(number, SIG_DFL);
    std::raise(number);
  };
  for (const int number : {SIGINT, SIGTERM, SIGPIPE}) {
    if (std::signal(number, say_farewell) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

}  // namespace

int follow_job(datapool::Session& session, const wire::JobStatus& job) {
  if (!session.is_private()) explain_interruption(job);
  Printer printer(session, job);
  while (printer.print_next_page()) continue;
  return printer.finish();
}

int print_job(datapool::Session& session, const wire::JobStatus& job) {
  Printer printer(session, job);
  while (printer.results_read() < results_recorded(job) && printer.print_next_page()) continue;
  return printer.finish();
}

}  // namespace p2hp::cli

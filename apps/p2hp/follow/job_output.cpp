#include "apps/p2hp/follow/job_output.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "apps/p2hp/follow/interruption.hpp"
#include "apps/p2hp/follow/job_report.hpp"
#include "apps/p2hp/follow/progress.hpp"
#include "apps/p2hp/follow/shortfall.hpp"
#include "apps/p2hp/follow/wording.hpp"
#include "apps/p2hp/output/harmless.hpp"
#include "datapool/client/job_calls.hpp"
#include "datapool/client/reorder_buffer.hpp"
#include "datapool/client/result_reader.hpp"

namespace p2hp::cli {
namespace {

/// Prints one step's results in task order.
class Printer {
 public:
  Printer(datapool::Session& session, datapool::ResultReader& reader, Console& console,
          const wire::JobStatus& step)
      : reader_(reader),
        console_(console),
        step_(step),
        order_([&session] { return session.scratch(); }) {}

  void add(std::vector<wire::Result>&& page) {
    for (wire::Result& result : page) order_.add(std::move(result));
    print_those_in_order();
  }

  Shortfall finish() {
    order_.skip_gaps();
    print_those_in_order();
    return tally_.shortfall(step_);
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
    tally_.add(result);
    unwritten_ += result.output();
    if (!large_output.empty()) copy_out(large_output);
    if (result.failure().empty() && result.error_tail().empty()) return;
    if (result.cause() == wire::Result::EXPIRED) return;  // they are listed at the end
    flush();
    console_.say(result.failure().empty() ? error_end(step_, result)
                                          : failures_.tell(step_, result));
  }

  void copy_out(const fs::path& path) {
    flush();
    const Descriptor file = open_file(path, O_RDONLY);
    std::vector<char> buffer(transfer::chunk_size);
    while (const std::size_t size = read_some(file.get(), buffer))
      console_.out({buffer.data(), size});
  }

  void flush() {
    console_.out(unwritten_);
    unwritten_.clear();
  }

  datapool::ResultReader& reader_;
  Console& console_;
  const wire::JobStatus& step_;
  datapool::ReorderBuffer order_;
  Tally tally_;
  FailureTeller failures_;
  std::string unwritten_;
};

enum class Mode { follow, get, report };

/// Brings the results of a chain to its user.
class Collection {
 public:
  Collection(datapool::Session& session, Chain chain, const Destination& destination, Mode mode)
      : session_(session),
        chain_(std::move(chain)),
        mode_(mode),
        console_(session),
        bar_(console_),
        outputs_(session, console_, destination) {
    std::error_code told_when_a_file_comes;
    fs::create_directories(destination.to, told_when_a_file_comes);
  }

  int run() {
    for (wire::JobStatus& step : chain_) shortfalls_.push_back(collect(step));
    const bool succeeded = conclude();
    outputs_.conclude(JobId{chain_.back().id()});
    if (mode_ == Mode::report) report_delivery(chain_, shortfalls_, outputs_);
    return succeeded && outputs_.refusals().empty() ? 0 : 1;
  }

 private:
  /// Keeps `step` up to date.
  Shortfall collect(wire::JobStatus& step) {
    datapool::ResultReader reader(session_, JobId{step.id()});
    Printer printer(session_, reader, console_, step);
    const bool waits = mode_ == Mode::follow;
    if (!waits) reader.lookout().dismiss();
    const std::uint64_t recorded = results_recorded(step);
    while (waits || reader.cursor() < (has_ended(step) ? results_recorded(step) : recorded)) {
      while (!reader.is_ready(progress_interval)) show_progress(step, reader);
      std::vector<wire::Result> page = reader.read();
      if (reader.status().id() != 0) step = reader.status();
      if (page.empty()) break;
      if (!step.feeds() || &step == &chain_.back())
        outputs_.place(step, shortfalls_.size() + 1, page);
      if (mode_ == Mode::report) std::ranges::for_each(page, drop_output);
      printer.add(std::move(page));
      show_progress(step, reader);
    }
    return printer.finish();
  }

  static void drop_output(wire::Result& result) {
    result.clear_output();
    result.clear_large_output();
  }

  void show_progress(const wire::JobStatus& step, datapool::ResultReader& reader) {
    if (mode_ == Mode::follow && !has_ended(step)) bar_.update(chain_, step, reader.lookout());
  }

  /// Lists what is missing, and says whether the job has succeeded.
  bool conclude() {
    std::string text;
    bool damaged = false;
    for (std::size_t place = 0; place < chain_.size(); ++place) {
      const wire::JobStatus& step = chain_[place];
      const Shortfall& shortfall = shortfalls_[place];
      damaged = damaged || shortfall.failed.size() > step.failed();
      if (has_succeeded(step)) continue;
      text += "error: " + outcome_text(chain_, step) + "\n";
      if (step.tasks() > 1 && !was_skipped(step) && !step.held()) {
        text += indented(shortfall_text(step, shortfall), error_indent);
      }
    }
    if (!text.empty()) console_.say(text + indented(next_steps(chain_), error_indent));
    return text.empty() && !damaged;
  }

  datapool::Session& session_;
  Chain chain_;
  Mode mode_;
  Console console_;
  ProgressBar bar_;
  Outputs outputs_;
  std::vector<Shortfall> shortfalls_;
};

}  // namespace

int follow_job(datapool::Session& session, const wire::JobStatus& job,
               const Destination& destination) {
  explain_interruption(session, job, Follower::submitter, destination);
  Chain chain = {job};
  if (job.previous() != 0) chain = datapool::job_calls::steps(session, JobId{job.id()});
  return Collection(session, std::move(chain), destination, Mode::follow).run();
}

int get_job(datapool::Session& session, JobId job, const Destination& destination, bool json) {
  return Collection(session, datapool::job_calls::steps(session, job), destination,
                    json ? Mode::report : Mode::get)
      .run();
}

}  // namespace p2hp::cli

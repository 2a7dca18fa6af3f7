#include <fmt/format.h>

#include <map>
#include <thread>

#include "apps/p2hp/follow/commands.hpp"
#include "apps/p2hp/follow/doubts.hpp"
#include "apps/p2hp/follow/interruption.hpp"
#include "apps/p2hp/follow/shortfall.hpp"
#include "apps/p2hp/follow/task_log.hpp"
#include "apps/p2hp/follow/wording.hpp"
#include "datapool/client/job_calls.hpp"
#include "datapool/client/reorder_buffer.hpp"
#include "datapool/client/result_reader.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

namespace job_calls = datapool::job_calls;

constexpr Duration peek_interval = 250ms;

/// A pool without a monitor, or a frozen PC, must not hold up the recorded results.
constexpr Duration peek_patience = 5s;

/// The pool names only the tasks that have run longest, so the lowest without a result are looked
/// at as well: so many at a time, and in a single look so many in all.
constexpr std::uint64_t most_peeked = 64;
constexpr std::uint64_t most_searched = 4096;

/// The logs of one step.
class Logs {
 public:
  Logs(datapool::Session& session, Console& console, const Chain& job, wire::JobStatus step,
       LogWriter::Form form)
      : session_(session),
        console_(console),
        step_(std::move(step)),
        id_{step_.id()},
        reader_(session, id_),
        writer_(console, step_, job.size() > 1 ? " of " + step_name(job, step_) : "", form) {}

  void show_task(TaskIndex index, bool follow) {
    for (bool told = false;;) {
      const Instant next = Clock::now() + peek_interval;
      step_ = job_calls::status(session_, id_);
      const std::optional<wire::Result> result = job_calls::find_result(session_, id_, index);
      if (result && !result->superseded()) return show_results({*result});
      if (has_ended(step_)) return writer_.note(index, "has no result, and its job has ended");
      const bool runs = peek({{index, index + 1}}) > 0;
      if (!runs && !follow && !std::exchange(told, true)) continue;  // it may just have ended
      if (!runs && !follow) writer_.note(index, "is not running, and has no result yet");
      if (!follow) return;
      reader_.lookout().look();
      std::this_thread::sleep_until(next);
    }
  }

  /// The finished tasks in their order, and then the running ones.
  void show_all() {
    reader_.lookout().dismiss();
    datapool::ReorderBuffer order([this] { return session_.scratch(); });
    const auto show_those_in_order = [&] {
      for (std::vector<wire::Result> batch; !(batch = order.take()).empty();)
        show_results(std::move(batch));
    };
    while (reader_.cursor() < results_recorded(step_)) {
      for (wire::Result& result : reader_.read()) order.add(std::move(result));
      show_those_in_order();
    }
    order.skip_gaps();
    show_those_in_order();
    if (!has_ended(step_) && !step_.held()) show_running();
  }

  /// Results as they were recorded, and in between the running tasks.
  void follow_all() {
    for (Instant next_peek = Clock::now();;) {
      if (reader_.is_ready(peek_interval)) {
        std::vector<wire::Result> page = reader_.read();
        if (page.empty()) return;
        step_ = reader_.status();
        show_results(std::move(page));
      }
      const bool behind = reader_.cursor() < results_recorded(step_);
      if (behind || Clock::now() < next_peek || !reader_.lookout().explanation()) continue;
      peek(likely_running(*reader_.lookout().explanation()));
      next_peek = Clock::now() + peek_interval;
    }
  }

  void flush() {
    for (auto& [index, log] : live_) log.flush();
  }

 private:
  void show_running() {
    std::future<wire::Message> answer = datapool::ask_to_explain(session_, id_);
    if (answer.wait_for(peek_patience) != std::future_status::ready) return;
    const auto explanation = unwrap<wire::Explanation>(answer.get());
    const RangeSet likely = likely_running(explanation);
    std::uint64_t found = peek(likely);
    RangeSet rest = (tally_.shortfall(step_).unfinished - likely).take_lowest(most_searched);
    const bool searches_all = rest.size() < most_searched;
    while (found < explanation.running() && !rest.empty())
      found += peek(rest.take_lowest(most_peeked));
    if (found >= explanation.running() || searches_all) return;
    console_.say(fmt::format("p2hp: more tasks may be running; `p2hp logs {} TASK` shows any one\n",
                             step_.id()));
  }

  RangeSet likely_running(const wire::Explanation& explanation) const {
    RangeSet unfinished = tally_.shortfall(step_).unfinished;
    RangeSet tasks =
        RangeSet(unfinished).take_lowest(std::min(most_peeked, 2 * explanation.places()));
    for (const wire::RunningTask& task : explanation.tasks()) {
      if (unfinished.contains(task.index())) tasks.add(task.index());
    }
    for (const auto& [index, log] : live_) tasks.add(index);
    return tasks;
  }

  std::future<wire::Message> ask_to_peek(TaskIndex index) {
    const auto log = live_.find(index);
    const wire::Peek request =
        log == live_.end() ? TaskLog(writer_, index).peek(id_) : log->second.peek(id_);
    return session_.ask(wire::MONITOR, wrap(request));
  }

  /// Shows what the tasks have written since the last look, and returns how many of them run.
  std::uint64_t peek(const RangeSet& tasks) {
    std::map<TaskIndex, std::future<wire::Message>> answers;
    tasks.for_each([&](TaskIndex index) { answers[index] = ask_to_peek(index); });
    std::uint64_t running = 0;
    const Instant limit = Clock::now() + peek_patience;
    for (auto& [index, answer] : answers) {
      if (answer.wait_until(limit) != std::future_status::ready) continue;
      const wire::Message message = answer.get();
      if (message.peeked().attempt() == 0) continue;
      ++running;
      catch_up(index, message.peeked());
    }
    return running;
  }

  /// A task that writes faster than it is read gets only so long, or the others would never show.
  void catch_up(TaskIndex index, wire::Peeked peeked) {
    TaskLog& log = live_.try_emplace(index, writer_, index).first->second;
    for (const Instant limit = Clock::now() + peek_patience;;) {
      log.add(peeked);
      if (std::max(peeked.output().size(), peeked.error().size()) < limits::peek_bytes) return;
      std::future<wire::Message> answer = ask_to_peek(index);
      if (Clock::now() > limit || answer.wait_for(peek_patience) != std::future_status::ready)
        return;
      peeked = answer.get().peeked();
    }
  }

  void show_results(std::vector<wire::Result> results) {
    for (std::span<wire::Result> rest = results; !rest.empty();) {
      rest = reader_.deliver_some(
          rest, [this](const auto& result, const auto& file) { show(result, file); });
    }
  }

  void show(const wire::Result& result, const fs::path& output) {
    if (result.superseded()) return;
    tally_.add(result);
    if (result.failure().empty() && result.error_tail().empty() && result.output().empty() &&
        output.empty() && !live_.contains(result.index())) {
      return;
    }
    TaskLog& log = live_.try_emplace(result.index(), writer_, result.index()).first->second;
    log.finish(Stream::out, result.output(), output);
    const fs::path error =
        result.has_large_error() ? reader_.fetch_file(result.large_error()) : fs::path();
    log.finish(Stream::err, result.error_tail(), error);
    if (!error.empty()) fs::remove(error);
    live_.erase(result.index());
    if (result.failure().empty()) return;
    console_.say(
        "p2hp: " + failure_headline(step_, {{result.index(), result.index() + 1}}, result) + "\n");
  }

  datapool::Session& session_;
  Console& console_;
  wire::JobStatus step_;
  JobId id_;
  datapool::ResultReader reader_;
  LogWriter writer_;
  Tally tally_;
  std::map<TaskIndex, TaskLog> live_;
};

}  // namespace

int logs(datapool::Session& session, const Chain& job, std::optional<TaskIndex> task,
         const LogFlags& flags) {
  using Form = LogWriter::Form;
  if (flags.follow) explain_interruption(session, job.back(), Follower::onlooker);
  Console console(session);
  const bool many =
      !task && (job.size() > 1 || job[0].tasks() > 1 || job[0].state() == wire::JobStatus::OPEN);
  const Form form = flags.json ? Form::json : many ? Form::with_headings : Form::plain;
  for (const wire::JobStatus& step : job) {
    if (task && &step != &current_step(job)) continue;
    Logs logs(session, console, job, step, form);
    if (task) logs.show_task(*task, flags.follow);
    if (!task && flags.follow) logs.follow_all();
    if (!task && !flags.follow) logs.show_all();
    logs.flush();
  }
  const Chain now =
      flags.follow ? datapool::job_calls::steps(session, JobId{job.back().id()}) : job;
  console.err(withdrawal_warnings(now));
  return 0;
}

}  // namespace p2hp::cli

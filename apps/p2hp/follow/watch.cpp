#include <fmt/format.h>

#include "apps/p2hp/follow/commands.hpp"
#include "apps/p2hp/follow/doubts.hpp"
#include "apps/p2hp/follow/interruption.hpp"
#include "apps/p2hp/follow/job_report.hpp"
#include "apps/p2hp/follow/progress.hpp"
#include "apps/p2hp/follow/wording.hpp"
#include "datapool/client/job_calls.hpp"
#include "datapool/client/result_reader.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

void wait_for_step(datapool::Session& session, const Chain& job, wire::JobStatus& step,
                   ProgressBar& bar) {
  wire::GetJob request;
  request.set_job(step.id());
  request.set_wait_for_end(true);
  std::future<wire::Message> answer = session.ask(wire::DATAPOOL, wrap(request));
  datapool::Lookout lookout(session, JobId{step.id()});
  while (!session.await_work(answer, progress_interval)) {
    lookout.look();
    bar.update(job, step, lookout);
  }
  step = unwrap<wire::JobStatus>(answer.get());
}

/// Until all steps have ended at once: catching a liar sets one going again that had.
void follow_steps(datapool::Session& session, Chain& job, const auto& follow) {
  do {
    for (wire::JobStatus& step : job) {
      if (!has_succeeded(step)) follow(step);
    }
    if (job.size() > 1) job = datapool::job_calls::steps(session, JobId{job.back().id()});
  } while (!std::ranges::all_of(job, has_ended));
}

/// Lines on standard error for a job that has ended and has not succeeded.
void tell_what_now(const Chain& job) {
  const wire::JobStatus& step = current_step(job);
  if (has_succeeded(step)) return;
  if (job.size() > 1 || step.state() == wire::JobStatus::CANCELLED) {
    fmt::print(stderr, "{}\n", outcome_text(job, step));
  }
  fmt::print(stderr, "{}\n", next_steps(job));
}

class Watch {
 public:
  Watch(datapool::Session& session, Chain& job, bool json)
      : session_(session),
        job_(job),
        json_(json),
        console_(session),
        is_live_(console_.shows_status() && console_.out_is_terminal() && !json),
        bar_(console_, is_live_ ? ProgressBar::Tasks::shown : ProgressBar::Tasks::hidden) {}

  void run() {
    const wire::JobStatus all = as_one_job(job_);
    if (!json_) console_.out(fmt::format("job {} {}\n", all.id(), in_quotes(all.name())));
    follow_steps(session_, job_, [this](wire::JobStatus& step) { watch_step(step); });
    if (json_) return console_.out(progress_event(job_, nullptr));
    console_.out(summary_text(job_) + "\n");
    console_.err(withdrawal_warnings(job_));
  }

 private:
  /// Away from a terminal, so that a long job's lines stay few.
  static constexpr Duration longest_line_interval = 60s;

  void watch_step(wire::JobStatus& step) {
    // Results that have succeeded need not be read.
    datapool::ResultReader reader(session_, JobId{step.id()},
                                  step.failed() == 0 ? results_recorded(step) : 0);
    reader.lookout().look_closely();
    FailureTeller failures;
    for (bool more = true; more; show_progress(step, reader.lookout())) {
      if (!reader.is_ready(progress_interval)) continue;
      const std::vector<wire::Result> page = reader.read();
      if (reader.status().id() != 0) step = reader.status();
      for (const wire::Result& result : page) {
        if (result.failure().empty() || result.superseded()) continue;
        console_.out(json_ ? failure_event(step, result) : failures.tell(step, result));
      }
      more = !page.empty();
    }
  }

  void show_progress(const wire::JobStatus& step, datapool::Lookout& lookout) {
    if (has_ended(step)) return;
    bar_.update(job_, step, lookout);
    const Instant now = Clock::now();
    if (is_live_ || now < next_line_ || lookout.status().id() == 0) return;
    next_line_ = now + std::clamp<Duration>((now - since_) / 10, 1s, longest_line_interval);
    if (json_) return console_.out(progress_event(job_, &lookout));
    std::string lines = progress_text(job_, step, lookout) + "\n";
    if (lookout.explanation()) {
      for (const wire::RunningTask& task : lookout.explanation()->tasks()) {
        lines += "  " + running_text(step, task) + "\n";
      }
    }
    if (std::exchange(last_lines_, lines) != lines) console_.out(lines);
  }

  datapool::Session& session_;
  Chain& job_;
  bool json_;
  Console console_;
  bool is_live_;
  ProgressBar bar_;
  Instant since_ = Clock::now();
  Instant next_line_ = since_;
  std::string last_lines_;
};

}  // namespace

int wait_for(datapool::Session& session, Chain job, bool json) {
  explain_interruption(session, job.back(), Follower::onlooker);
  {
    Console console(session);
    ProgressBar bar(console);
    follow_steps(session, job,
                 [&](wire::JobStatus& step) { wait_for_step(session, job, step, bar); });
  }
  report_job(job, json);
  if (!json) tell_what_now(job);
  return is_sound(job) ? 0 : 1;
}

int watch(datapool::Session& session, Chain job, bool json) {
  explain_interruption(session, job.back(), Follower::onlooker);
  Watch(session, job, json).run();
  if (!json) tell_what_now(job);
  return is_sound(job) ? 0 : 1;
}

}  // namespace p2hp::cli

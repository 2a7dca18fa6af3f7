#include "apps/p2hp/api/task_logs.hpp"

#include <fmt/format.h>

#include "apps/p2hp/follow/chain.hpp"
#include "datapool/client/job_calls.hpp"
#include "fdtp/control/selection.hpp"
#include "fdtp/posix/offsets.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::cli::api {
namespace {

constexpr std::size_t tail_bytes = limits::peek_bytes;
/// A running task's log can only be read from its start, so far.
constexpr int most_peeks = 64;

std::string tail_of(const Context& context, const wire::Blob& blob, control::TaskLog& log) {
  const Descriptor file = context.server.open(context.session.member(), JobId{log.job()}, blob);
  std::string tail(std::min<std::uint64_t>(blob.size(), tail_bytes), '\0');
  tail.resize(read_at(file.get(), blob.size() - tail.size(), tail));
  if (tail.size() < blob.size()) log.set_cut(true);
  return tail;
}

void add_result(const Context& context, const wire::Result& result, control::TaskLog& log) {
  log.set_state(result.failure().empty() ? control::TaskLog::SUCCEEDED : control::TaskLog::FAILED);
  log.set_output(result.has_large_output() ? tail_of(context, result.large_output(), log)
                                           : result.output());
  log.set_error_output(result.has_large_error() ? tail_of(context, result.large_error(), log)
                                                : result.error_tail());
  log.set_failure(result.failure());
  if (result.tries() > 0) log.set_tries(result.tries());
  *log.mutable_workers() = result.workers();
  log.set_seconds(double(result.micros()) / 1e6);
}

void add_running(datapool::Session& session, TaskIndex index, control::TaskLog& log) {
  const auto extend = [&](std::string& tail, const std::string& more) {
    if ((tail += more).size() <= tail_bytes) return;
    tail.erase(0, tail.size() - tail_bytes);
    log.set_cut(true);
  };
  wire::Peek peek;
  peek.set_job(log.job());
  peek.set_index(index);
  for (int peeks = 0; peeks < most_peeks; ++peeks) {
    const auto peeked = session.call<wire::Peeked>(wire::MONITOR, peek);
    if (peeked.attempt() == 0 || (peeks > 0 && peeked.attempt() != peek.attempt())) return;
    if (peeks == 0) log.add_workers(peeked.worker());
    log.set_state(control::TaskLog::RUNNING);
    extend(*log.mutable_output(), peeked.output());
    extend(*log.mutable_error_output(), peeked.error());
    if (std::max(peeked.output().size(), peeked.error().size()) < limits::peek_bytes) return;
    peek.set_attempt(peeked.attempt());
    peek.set_output_offset(peek.output_offset() + peeked.output().size());
    peek.set_error_offset(peek.error_offset() + peeked.error().size());
  }
}

}  // namespace

control::TaskLog get_task_log(const Context& context, const control::GetTaskLog& request) {
  control::Page<control::TaskLog> page(request);
  const Chain job = datapool::job_calls::steps(context.session, JobId{request.job()});
  const wire::JobStatus& step = current_step(job);
  if (!request.has_task() && step.tasks() != 1) {
    throw Error(ErrorCode::invalid,
                fmt::format("job {} has {} tasks; say which `task`", step.id(), step.tasks()));
  }
  const TaskIndex index = request.has_task() ? parse_task(step, std::to_string(request.task())) : 0;
  control::TaskLog log;
  log.set_job(step.id());
  log.set_task(task_number(step, index));
  log.set_state(has_ended(step) ? control::TaskLog::NOT_RUN : control::TaskLog::WAITING);
  log.set_output("");
  log.set_error_output("");
  log.set_cut(false);
  const auto result = datapool::job_calls::find_result(context.session, JobId{step.id()}, index);
  if (result) add_result(context, *result, log);
  if (!result && !has_ended(step)) add_running(context.session, index, log);
  return page.reply(std::move(log));
}

}  // namespace p2hp::cli::api

#include "datapool/server/ledger/jobs/group_control.hpp"

#include <algorithm>

#include "datapool/server/ledger/jobs/groups.hpp"
#include "datapool/server/ledger/jobs/jobs.hpp"
#include "datapool/server/ledger/jobs/results.hpp"
#include "fdtp/control/call.hpp"
#include "fdtp/control/processes.pb.h"
#include "fdtp/control/selection.hpp"
#include "fdtp/control/text.hpp"
#include "fdtp/schema/groups.hpp"
#include "fdtp/schema/job_spec.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::datapool::group_control {
namespace {

using control::Process;

constexpr std::size_t longest_command = 4096;
/// Of the outputs of all processes in one reply.
constexpr std::size_t most_output_bytes = control::most_reply_bytes / 4;

Process::State state_of(const wire::Result& result) {
  if (result.failure().empty() || result.exit_status() != 0) return Process::EXITED;
  if (result.signal() != 0) return Process::KILLED;
  if (result.cause() == wire::Result::NOT_STARTED) return Process::NOT_STARTED;
  return result.cause() == wire::Result::LOST ? Process::LOST : Process::FAILED;
}

/// The groups of a user that a request matches, and its reply.
class Matches {
 public:
  template <typename Request>
  Matches(Books& books, const Peer& user, const Request& request, bool with_processes = false)
      : books_(books), page_(request), with_processes_(with_processes || page_.names("processes")) {
    const auto& match = request.match();
    const bool has_ids =
        !match.empty() && std::ranges::all_of(match, &control::ProcessGroup::has_pgid);
    std::set<JobId> ids;
    for (const control::ProcessGroup& pattern : match) ids.insert(JobId{pattern.pgid()});
    for (const JobId id : has_ids ? std::vector(ids.begin(), ids.end()) : groups::all(books)) {
      std::optional<JobBook> job = JobBook::find(books, id);
      if (!job || !job->status().group()) continue;
      if (!has_access(user, job->status().owner())) continue;
      std::size_t output_bytes = most_output_bytes;
      if (page_.matches(view_of(*job, page_.names("processes"), output_bytes)))
        groups.push_back(id);
    }
  }

  /// As it is now.
  void add(JobId id) {
    JobBook job = *JobBook::find(books_, id);
    page_.add(view_of(job, with_processes_, output_bytes_left_));
  }

  control::ProcessGroupList reply() { return page_.reply(); }
  bool is_full() const { return page_.is_full(); }

  std::vector<JobId> groups;

 private:
  control::ProcessGroup view_of(JobBook& job, bool with_processes, std::size_t& output_bytes) {
    const wire::JobStatus& status = job.status();
    control::ProcessGroup group;
    group.set_pgid(status.id());
    group.set_name(control::as_text(status.name()));
    group.set_owner(status.owner());
    group.set_ended(has_ended(status));
    group.set_size(status.tasks());
    group.set_active(has_ended(status) ? 0 : status.tasks() - tasks_finished(status));
    group.set_succeeded(status.succeeded());
    group.set_failed(status.failed());
    group.set_started(control::iso_date(status.submitted()));
    std::size_t room = longest_command;
    for (const std::string& word : job.outline().command()) {
      if (room == 0) break;
      group.add_command(control::as_text(word.substr(0, room)));
      room -= std::min(room, word.size() + 1);
    }
    for (const std::uint32_t signal : job.record().terms().group().signals())
      group.add_signals(signal_name(int(signal)));
    if (with_processes) add_processes(job, group, output_bytes);
    return group;
  }

  void add_processes(JobBook& job, control::ProcessGroup& group, std::size_t& output_bytes) {
    for (const std::string& worker : job.outline().group().workers()) {
      Process& process = *group.add_processes();
      process.set_rank(group.processes_size() - 1);
      process.set_worker(worker);
      process.set_state(group.ended() ? Process::CANCELLED : Process::ACTIVE);
    }
    if (!job.outline().group().tool().empty()) output_bytes = 0;
    for (std::uint64_t cursor = 0; cursor < results_recorded(job.status());) {
      const wire::ResultPage page = results::read(books_, job, cursor);
      for (const wire::Result& result : page.results())
        describe(*group.mutable_processes(int(result.index())), result, output_bytes);
      cursor += page.results_size();
    }
  }

  static void describe(Process& process, const wire::Result& result, std::size_t& output_bytes) {
    process.set_state(state_of(result));
    if (process.state() == Process::EXITED) process.set_exit_status(result.exit_status());
    if (result.signal() != 0) process.set_signal(signal_name(int(result.signal())));
    process.set_failure(control::as_text(result.failure().substr(0, limits::name_bytes)));
    process.set_seconds(double(result.micros()) / 1e6);
    const std::size_t bytes = result.output().size() + result.error_tail().size();
    process.set_cut(bytes > output_bytes || result.has_large_output() || result.has_large_error());
    if (bytes > output_bytes) return;
    output_bytes -= bytes;
    process.set_output(control::as_text(result.output()));
    process.set_error_output(control::as_text(result.error_tail()));
  }

  Books& books_;
  control::Page<control::ProcessGroupList> page_;
  bool with_processes_;
  std::size_t output_bytes_left_ = most_output_bytes;
};

Outcome get(const Call& call, const control::GetProcessGroups& request) {
  Matches found(call.books, call.member, request, request.with_processes());
  Records& records = call.books.records;
  for (const JobId id : found.groups) {
    if (!call.may_wait || request.wait_seconds() == 0 || !records.has(Key(Table::live_jobs, id)))
      continue;
    return wait_for_end(records, id, request.wait_seconds());
  }
  for (const JobId id : found.groups) found.add(id);
  return wrap(found.reply());
}

control::ProcessGroupList signal(Books& books, const Peer& user,
                                 const control::SignalProcessGroup& request) {
  const int number = signal_named(request.signal());
  Matches found(books, user, request);
  for (const JobId id : found.groups) {
    JobBook job = *JobBook::find(books, id);
    groups::signal(books, job, number, request.key());
    found.add(id);
  }
  return found.reply();
}

/// One that does not fit in the reply stays, so that no result is lost.
control::ProcessGroupList reap(Books& books, const Peer& user,
                               const control::ReapProcessGroup& request) {
  Matches found(books, user, request, true);
  for (const JobId id : found.groups) {
    if (found.is_full()) break;
    if (request.force()) jobs::cancel(books, user, id);
    if (JobBook::find_live(books, id)) continue;
    found.add(id);
    jobs::remove(books, user, id);
  }
  return found.reply();
}

}  // namespace

Handlers handlers() {
  return {handler(is_user, get), handler(is_user, signal), handler(is_user, reap)};
}

}  // namespace p2hp::datapool::group_control

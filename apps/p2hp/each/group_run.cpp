#include "apps/p2hp/each/group_run.hpp"

#include <fmt/format.h>

#include <map>

#include "apps/p2hp/submit/removal.hpp"
#include "datapool/client/job_calls.hpp"
#include "datapool/client/result_reader.hpp"
#include "fdtp/control/processes.pb.h"
#include "fdtp/schema/groups.hpp"
#include "fdtp/schema/job_spec.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/quantities.hpp"

namespace p2hp::cli {
namespace {

constexpr Duration poll_interval = 50ms;
/// For processes to act on a signal, or for the word of their time-out to come back.
constexpr Duration grace = 2s;

/// Fetches each long stream of a page once, however many workers have printed it.
class Streams {
 public:
  explicit Streams(datapool::ResultReader& reader) : reader_(reader) {}
  Streams(const Streams&) = delete;
  ~Streams() {
    std::error_code goes_with_the_session;
    for (const auto& [blob, file] : files_) fs::remove(file, goes_with_the_session);
  }

  fs::path fetch(const wire::Blob& blob, wire::Result& result, std::uint64_t most_bytes) {
    const auto [entry, is_new] = files_.try_emplace(from_wire(blob));
    if (is_new && blob.size() <= most_bytes) entry->second = reader_.fetch_file(blob);
    if (entry->second.empty()) result.set_failure("its output is too long, or was damaged");
    return entry->second;
  }

 private:
  datapool::ResultReader& reader_;
  std::map<Blob, fs::path> files_;
};

}  // namespace

std::chrono::milliseconds EachFlags::time_limit() const {
  return timeout ? parse_duration(*timeout) : 0ms;
}

void signal_group(datapool::Session& session, JobId group, int signal) {
  control::SignalProcessGroup request;
  request.add_match()->set_pgid(number(group));
  request.set_signal(signal_name(signal));
  request.set_key(to_hex(random_secret()));
  session.ask(wire::DATAPOOL, wrap(std::move(request)));
}

void remove_group(datapool::Session& session, JobId group) {
  if (remove_job_briefly(session, group)) return;
  session.tell(fmt::format(
      "process group {0} could not be ended; `p2hp processes reap {0} --force` does that",
      number(group)));
}

void collect_answers(datapool::Session& session, JobId group, std::span<const std::string> workers,
                     Instant deadline, const TakeAnswers& take, std::uint64_t most_bytes) {
  datapool::ResultReader reader(session, group);
  reader.lookout().dismiss();
  RangeSet missing{{0, workers.size()}};
  std::string why = "no answer in time";
  for (bool has_signalled = false; !missing.empty() && Clock::now() < deadline;) {
    if (Interruption::signal() != 0 && !std::exchange(has_signalled, true)) {
      signal_group(session, group, Interruption::signal());
      deadline = std::min(deadline, Clock::now() + grace);
      why = "interrupted";
    }
    std::vector<Answer> answers;
    Streams streams(reader);
    for (wire::Result& result :
         reader.is_ready(poll_interval) ? reader.read() : std::vector<wire::Result>()) {
      if (!missing.contains(result.index())) continue;
      missing.remove(result.index());
      Answer& answer = answers.emplace_back(Answer{workers[result.index()], std::move(result)});
      wire::Result& own = answer.result;
      if (own.has_large_output())
        answer.output_file = streams.fetch(own.large_output(), own, most_bytes);
      if (own.has_large_error())
        answer.error_file = streams.fetch(own.large_error(), own, most_bytes);
    }
    take(std::move(answers));
    if (has_ended(reader.status()) && reader.cursor() >= results_recorded(reader.status())) {
      why = "the group was cancelled";
      break;
    }
  }
  std::vector<Answer> rest;
  missing.for_each([&](TaskIndex index) {
    wire::Result& result = rest.emplace_back(Answer{workers[index], lost(index, {})}).result;
    result.set_failure(why);
  });
  take(std::move(rest));
}

GroupRun::GroupRun(datapool::Session& session, const EachFlags& flags, wire::JobSpec spec,
                   std::vector<std::string> workers)
    : session_(session), workers_(std::move(workers)), has_tool_(!spec.group().tool().empty()) {
  pin_to(spec, workers_);
  spec.mutable_group()->set_hurried(!flags.queue);
  spec.mutable_group()->set_kept_millis(orphan_keeping.count());
  if (!flags.queue) spec.set_priority(limits::priority);
  spec.mutable_needs()->set_time_millis(flags.time_limit().count());
  id_ = JobId{datapool::job_calls::submit(session, std::move(spec), {}).id()};
  if (flags.timeout) deadline_ = Clock::now() + flags.time_limit() + grace / 2;
}

GroupRun::~GroupRun() {
  remove_group(session_, id_);
}

void GroupRun::collect(const TakeAnswers& take) {
  collect_answers(session_, id_, workers_, deadline_, take, has_tool_ ? limits::frame : UINT64_MAX);
}

}  // namespace p2hp::cli

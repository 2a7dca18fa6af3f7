#include "datapool/server/ledger/components/diagnostics.hpp"

#include <fmt/format.h>

#include "datapool/server/ledger/components/events.hpp"
#include "datapool/server/ledger/components/nodes.hpp"
#include "datapool/server/ledger/jobs/jobs.hpp"
#include "fdtp/schema/groups.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::datapool::diagnostics {
namespace {

using State = wire::NodeState;

constexpr Duration time_limit = 1h;
constexpr unsigned most_false_starts = 3;
constexpr std::size_t longest_failure = 200;

std::uint64_t submit(Books& books, const std::string& line, const nodes::Names& workers) {
  wire::SubmitJob request;
  request.set_key(books.host.make_secret());
  wire::JobSpec& spec = *request.mutable_spec();
  spec.set_name("diagnostic");
  for (const char* word : {"sh", "-c", line.c_str()}) spec.add_command(word);
  spec.set_detached(true);
  spec.mutable_needs()->set_time_millis(time_limit / 1ms);
  pin_to(spec, workers);
  spec.mutable_group()->set_diagnostic(true);
  books.host.sign(spec);
  return jobs::submit(books, {wire::OWNER, role_name(wire::OWNER)}, request).id();
}

bool waits_for(const record::Node& node, JobId job) {
  return node.state().kind() == State::DIAGNOSING && JobId{node.state().diagnostic_job()} == job;
}

void tell(Books& books, const std::string& kind, const std::string& worker, const std::string& what,
          JobId job) {
  events::append(books,
                 {.kind = kind, .text = worker + ": " + what, .job = job, .subjects = {worker}});
}

void fail(Books& books, const std::string& worker, record::Node node, const std::string& why) {
  const JobId job{node.state().diagnostic_job()};
  const std::string reason = fmt::format("its diagnostic job {} {}", number(job), why);
  nodes::move(books, worker, std::move(node), State::OFFLINE, reason);
  tell(books, "node.diagnostic_failed", worker, "stays offline: " + reason, job);
}

}  // namespace

void check(const std::string& line) {
  if (line.size() <= limits::inline_value && line.find('\0') == std::string::npos) return;
  throw Error(ErrorCode::invalid, "a diagnostic is text for `sh -c`, of at most 16 KiB");
}

void start(Books& books, const std::vector<std::string>& workers) {
  std::map<std::string, nodes::Names> by_line;
  for (const std::string& worker : std::set(workers.begin(), workers.end())) {
    const record::Node node = nodes::find(books, worker);
    if (waits_for(node, JobId{})) by_line[node.diagnostic()].push_back(worker);
  }
  for (const auto& [line, ready] : by_line) {
    const std::uint64_t job = submit(books, line, ready);
    for (const std::string& worker : ready) {
      record::Node node = nodes::find(books, worker);
      node.mutable_state()->set_diagnostic_job(job);
      nodes::save(books, worker, node);
    }
  }
}

void on_result(Books& books, JobBook& job, const wire::Result& result) {
  const std::string& worker = job.outline().group().workers(int(result.index()));
  record::Node node = nodes::find(books, worker);
  if (!waits_for(node, job.id())) return;
  if (result.failure().empty()) {
    nodes::move(books, worker, {}, State::IN_SERVICE, {});
    return tell(books, "node.readmitted", worker, "readmitted: its diagnostic job has succeeded",
                job.id());
  }
  const bool is_no_verdict =
      result.cause() == wire::Result::NOT_STARTED || result.cause() == wire::Result::LOST;
  node.set_false_starts(node.false_starts() + 1);
  if (!is_no_verdict || node.false_starts() == most_false_starts) {
    return fail(books, worker, std::move(node),
                "failed: " + printable(result.failure().substr(0, longest_failure)));
  }
  node.mutable_state()->clear_diagnostic_job();
  nodes::save(books, worker, node);
}

void on_end(Books& books, JobBook& job) {
  for (const std::string& worker : job.outline().group().workers()) {
    record::Node node = nodes::find(books, worker);
    if (waits_for(node, job.id())) fail(books, worker, std::move(node), "was cancelled");
  }
}

}  // namespace p2hp::datapool::diagnostics

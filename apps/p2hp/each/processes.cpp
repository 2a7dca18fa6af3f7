#include <fmt/format.h>

#include "apps/p2hp/commands/connect.hpp"
#include "apps/p2hp/each/answers.hpp"
#include "apps/p2hp/follow/wording.hpp"
#include "apps/p2hp/output/objects.hpp"
#include "datapool/client/job_calls.hpp"
#include "fdtp/control/processes.pb.h"
#include "fdtp/schema/groups.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

JobId parse_group(const std::string& text) {
  if (const auto id = parse_number<std::uint64_t>(text)) return JobId{*id};
  throw Error(ErrorCode::invalid,
              in_quotes(text) + " is not a PGID; `p2hp processes list` lists your groups");
}

/// Throws unless the user has that group.
template <typename Request>
control::ProcessGroupList ask_about(datapool::Session& session, JobId group, Request request) {
  request.add_match()->set_pgid(number(group));
  auto list = session.call<control::ProcessGroupList>(std::move(request));
  if (!list.process_groups().empty()) return list;
  throw Error(ErrorCode::not_found,
              fmt::format("there is no process group {}; `p2hp processes list` lists yours",
                          number(group)));
}

Row row_of(const control::ProcessGroup& group) {
  std::vector<std::string> words;
  for (const std::string& word : group.command()) words.push_back(as_word(word));
  return {fmt::to_string(group.pgid()),
          group.owner(),
          group.ended() ? "ended" : "active",
          fmt::to_string(group.active()),
          fmt::to_string(group.succeeded()),
          fmt::to_string(group.failed()),
          group.name(),
          fmt::to_string(fmt::join(words, " "))};
}

void print_processes(const control::ProcessGroup& group) {
  std::vector<Row> rows = {{"RANK", "WORKER", "STATE"}};
  for (const control::Process& process : group.processes()) {
    const bool is_active = process.state() == control::Process::ACTIVE;
    rows.push_back({fmt::to_string(process.rank()), process.worker(),
                    is_active                   ? "active"
                    : process.failure().empty() ? "succeeded"
                                                : process.failure()});
  }
  print_table(std::move(rows));
}

}  // namespace

int list_processes(const std::optional<std::string>& group, bool json) {
  const std::optional<JobId> id = group ? std::optional(parse_group(*group)) : std::nullopt;
  datapool::Session session = connect_to_real_pool();
  control::GetProcessGroups request;
  request.set_with_processes(id.has_value());
  const control::ProcessGroupList list =
      id ? ask_about(session, *id, request) : session.call<control::ProcessGroupList>(request);
  if (id && !json) {
    print_processes(list.process_groups(0));
    return 0;
  }
  return report_objects(
      list, list.process_groups(), json,
      {"PGID", "OWNER", "STATE", "ACTIVE", "SUCCEEDED", "FAILED", "NAME", "COMMAND"}, row_of,
      "there are no process groups; `p2hp processes start` starts one");
}

int signal_processes(const std::string& group, const std::string& signal) {
  const JobId id = parse_group(group);
  control::SignalProcessGroup request;
  request.set_signal(signal_name(signal_named(signal)));
  datapool::Session session = connect_to_real_pool();
  if (ask_about(session, id, request).process_groups(0).ended())
    session.tell(
        fmt::format("group {0} has ended; `p2hp processes reap {0}` tells how", number(id)));
  return 0;
}

int reap_processes(const EachFlags& flags, const std::string& group, bool force) {
  const JobId id = parse_group(group);
  const std::chrono::milliseconds limit = flags.time_limit();
  datapool::Session session = connect_to_real_pool();
  ask_about(session, id, control::GetProcessGroups());
  if (force) datapool::job_calls::cancel(session, id);
  const wire::JobSpec spec = datapool::job_calls::spec(session, id);
  const std::vector<std::string> workers(spec.group().workers().begin(),
                                         spec.group().workers().end());
  AnswerPrinter printer(flags);
  collect_answers(session, id, workers, limit > 0ms ? Clock::now() + limit : never,
                  printer.taker());
  const int status = printer.finish();
  control::ReapProcessGroup request;
  request.add_match()->set_pgid(number(id));
  request.add_fields("pgid");
  if (!session.call<control::ProcessGroupList>(request).process_groups().empty()) return status;
  session.tell(fmt::format("group {} is still active, and was not reaped", number(id)));
  return 1;
}

}  // namespace p2hp::cli

#include "datapool/server/ledger/handlers.hpp"

#include <map>

#include "datapool/server/ledger/counters.hpp"
#include "datapool/server/ledger/jobs/job_control.hpp"
#include "datapool/server/ledger/members/member_control.hpp"
#include "datapool/server/ledger/members/tokens.hpp"
#include "datapool/server/ledger/sites.hpp"

#include "datapool/server/ledger/components/component_handlers.hpp"
#include "datapool/server/ledger/jobs/group_control.hpp"
#include "datapool/server/ledger/jobs/groups.hpp"
#include "datapool/server/ledger/table/table_charter.hpp"
#include "fdtp/control/call.hpp"

namespace p2hp::datapool {
namespace {

std::vector<Handlers> handlers_by_subject() {
  return {
      table_charter::handlers(), groups::handlers(),      group_control::handlers(),
      counters::handlers(),      job_control::handlers(), member_control::handlers(),
      tokens::handlers(),        sites::handlers(),       event_handlers(),
      service_handlers(),        node_handlers(),         worker_group_handlers(),
      queue_handlers(),          account_handlers(),
  };
}

Duration limit_of(std::uint32_t seconds) {
  return std::chrono::seconds(std::min(seconds, control::longest_wait_seconds));
}

}  // namespace

Wait wait_for_topic(std::string topic, std::uint32_t seconds) {
  return {limit_of(seconds), [topic = std::move(topic)](const Books& books) {
            return books.changed_topics.contains(topic);
          }};
}

Wait wait_for_change(JobId job, std::uint32_t seconds) {
  return {limit_of(seconds),
          [job](const Books& books) { return books.changed_jobs.contains(job); }};
}

Wait wait_for_end(Records& records, JobId job, std::uint32_t seconds) {
  return {limit_of(seconds), [job, &records](const Books& books) {
            return books.changed_jobs.contains(job) && !records.has(Key(Table::live_jobs, job));
          }};
}

const Handler* find_handler(wire::Role role, const wire::Message& request) {
  static const std::map<std::string, Handler> by_kind = [] {
    std::map<std::string, Handler> all;
    for (const Handlers& subject : handlers_by_subject()) {
      for (const Handler& handler : subject) all.emplace(handler.kind->full_name(), handler);
    }
    return all;
  }();
  const auto found = by_kind.find(request.enclosed().kind());
  return found != by_kind.end() && found->second.allows(role) ? &found->second : nullptr;
}

}  // namespace p2hp::datapool

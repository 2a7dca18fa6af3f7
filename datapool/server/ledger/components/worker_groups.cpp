#include "datapool/server/ledger/components/worker_groups.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "datapool/server/ledger/components/component_handlers.hpp"
#include "datapool/server/ledger/components/diagnostics.hpp"
#include "datapool/server/ledger/components/events.hpp"
#include "datapool/server/ledger/members/members.hpp"
#include "fdtp/control/nodes.pb.h"
#include "fdtp/control/selection.hpp"
#include "fdtp/schema/group_settings.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/pattern.hpp"
#include "fdtp/values/setting_values.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::datapool {
namespace {

using Page = control::Page<control::WorkerGroupList>;
using Texts = google::protobuf::RepeatedPtrField<std::string>;

constexpr int most_patterns = 16;
constexpr int most_names = 10'000;

control::WorkerGroup describe(Books& books, const Peer& reader, const record::WorkerGroup& stored,
                              const Page& page) {
  control::WorkerGroup group;
  group.set_name(stored.settings().group());
  *group.mutable_workers() = stored.patterns();
  group.mutable_workers()->MergeFrom(stored.names());
  *group.mutable_tags() = stored.settings().tags();
  auto settings = settings_in(stored.settings());
  if (!stored.diagnostic().empty() && reader.role == wire::OWNER)
    settings.emplace_back("diagnostic", stored.diagnostic());
  for (const auto& [name, value] : settings) {
    control::WorkerGroup::Setting& setting = *group.add_settings();
    setting.set_name(name);
    setting.set_value(value);
  }
  if (!page.names("members")) return group;
  for (std::string& worker : members::worker_names(books)) {
    if (WorkerGroups::includes(stored, worker)) group.add_members(std::move(worker));
  }
  return group;
}

void set_workers(record::WorkerGroup& group, const Texts& workers) {
  group.clear_names();
  group.clear_patterns();
  for (const std::string& worker : std::set(workers.begin(), workers.end())) {
    if (has_wildcard(worker) && worker.size() <= limits::name_bytes) {
      group.add_patterns(worker);
    } else {
      check_member_name(worker);
      group.add_names(worker);
    }
  }
  if (group.patterns_size() <= most_patterns && group.names_size() <= most_names) return;
  throw Error(ErrorCode::invalid, fmt::format("a group has at most {} patterns and {} names",
                                              most_patterns, most_names));
}

void change_tags(wire::GroupSettings& group, const control::SetWorkerGroup& request) {
  std::set<std::string> tags(group.tags().begin(), group.tags().end());
  for (const std::string& tag : request.removed_tags()) tags.erase(tag);
  for (const std::string& tag : request.tags()) {
    check_tag(tag, limits::member_name_bytes);
    tags.insert(tag);
  }
  if (std::ssize(tags) > tags_per_group)
    throw Error(ErrorCode::invalid, fmt::format("a group has at most {} tags", tags_per_group));
  *group.mutable_tags() = {tags.begin(), tags.end()};
}

void change(record::WorkerGroup& group, const control::SetWorkerGroup& request) {
  group.mutable_settings()->set_group(request.name());
  if (!request.workers().empty()) set_workers(group, request.workers());
  change_tags(*group.mutable_settings(), request);
  for (const control::WorkerGroup::Setting& setting : request.settings()) {
    if (in_lower_case(setting.name()) == "diagnostic") {
      diagnostics::check(setting.value());
      group.set_diagnostic(in_lower_case(setting.value()) == "default" ? "" : setting.value());
    } else {
      change_setting(*group.mutable_settings(), setting.name(), setting.value());
    }
  }
}

void tell(Books& books, const std::string& kind, const std::string& group,
          const std::string& what) {
  events::append(books,
                 {.kind = kind, .text = "the group " + group + " " + what, .subjects = {group}});
  books.all_standings_changed = true;
}

control::WorkerGroupList get_groups(Books& books, const Peer& user,
                                    const control::GetWorkerGroups& request) {
  Page page(request);
  const WorkerGroups groups(books);
  for (const record::WorkerGroup& group : groups.all())
    page.add_if_matching(describe(books, user, group, page));
  return page.reply();
}

control::WorkerGroupList set_group(Books& books, const Peer& owner,
                                   const control::SetWorkerGroup& request) {
  Page page(request);
  check_member_name(request.name());
  const Key key(Table::worker_groups, request.name());
  const auto before = books.records.get<record::WorkerGroup>(key);
  if (!before && request.workers().empty()) {
    throw Error(
        ErrorCode::not_found,
        fmt::format("there is no group {}; to make it, name its workers, as with --on 'lab-*'",
                    request.name()));
  }
  if (!before && std::ssize(books.records.keys(Key(Table::worker_groups))) == most_groups)
    throw Error(ErrorCode::invalid, fmt::format("a pool has at most {} groups", most_groups));
  record::WorkerGroup group = before.value_or(record::WorkerGroup());
  change(group, request);
  if (!before || group.SerializeAsString() != before->SerializeAsString()) {
    books.records.put(key, group);
    tell(books, "group.changed", request.name(), "has " + settings_text(group.settings()));
  }
  page.add(describe(books, owner, group, page));
  return page.reply();
}

control::WorkerGroupList remove_groups(Books& books, const Peer& owner,
                                       const control::RemoveWorkerGroups& request) {
  Page page(request);
  const WorkerGroups groups(books);
  for (const record::WorkerGroup& stored : groups.all()) {
    control::WorkerGroup group = describe(books, owner, stored, page);
    if (!page.matches(group)) continue;
    books.records.erase(Key(Table::worker_groups, group.name()));
    tell(books, "group.removed", group.name(), "was removed");
    page.add(std::move(group));
  }
  return page.reply();
}

}  // namespace

bool WorkerGroups::includes(const record::WorkerGroup& group, const std::string& worker) {
  return std::binary_search(group.names().begin(), group.names().end(), worker) ||
         std::ranges::any_of(group.patterns(),
                             [&](const std::string& pattern) { return matches(pattern, worker); });
}

void WorkerGroups::complete(wire::Standing& standing) const {
  for (const record::WorkerGroup& group : groups_) {
    if (includes(group, standing.worker())) *standing.add_groups() = group.settings();
  }
}

std::string WorkerGroups::diagnostic_of(const std::string& worker) const {
  for (const record::WorkerGroup& group : groups_) {
    if (!group.diagnostic().empty() && includes(group, worker)) return group.diagnostic();
  }
  return {};
}

Handlers worker_group_handlers() {
  return {handler(is_user, get_groups), handler(is_owner, set_group),
          handler(is_owner, remove_groups)};
}

}  // namespace p2hp::datapool

#include "apps/p2hp/manage/commands.hpp"
#include "fdtp/control/accounts.pb.h"
#include "fdtp/control/text.hpp"
#include "fdtp/values/pattern.hpp"
#include "fdtp/values/quantities.hpp"
#include "fdtp/values/setting_values.hpp"

namespace p2hp::cli {
namespace {

using Account = control::Account;

struct Given {
  std::string name;
  std::optional<unsigned> shares;
  std::optional<std::string> core_hours;
  std::optional<std::string> period;
  std::optional<std::string> jobs;
  std::vector<std::string> added;
  std::vector<std::string> removed;
  bool deletes = false;
  std::string since;
  std::string until;
  std::optional<std::string> user;
  std::optional<std::string> project;
  bool daily = false;
  bool json = false;
} given;

/// 0 for "none".
template <typename Number>
Number quota_in(const std::string& text, const char* flag) {
  if (in_lower_case(text) == "none") return 0;
  if (const auto quota = parse_number<Number>(text); quota > 0) return *quota;
  throw Error(ErrorCode::invalid,
              fmt::format("{} takes a number above 0, or none; not {}", flag, in_quotes(text)));
}

std::string period_name(int period) {
  return in_lower_case(control::Period_Name(period));
}

control::Period period_named(const std::string& text) {
  for (const auto period : {control::DAY, control::WEEK, control::MONTH, control::EVER}) {
    if (in_lower_case(text) == period_name(period)) return period;
  }
  throw Error(ErrorCode::invalid, "--per takes day, week, month or ever; not " + in_quotes(text));
}

control::Allotment allotment() {
  control::Allotment said;
  if (given.shares) said.set_shares(*given.shares);
  if (given.core_hours) said.set_core_hours(quota_in<double>(*given.core_hours, "--core-hours"));
  if (given.period) said.set_period(period_named(*given.period));
  if (given.jobs) said.set_jobs(quota_in<std::uint32_t>(*given.jobs, "--jobs"));
  return said;
}

Row row_of_account(const Account& account) {
  const bool is_user = account.kind() == Account::USER;
  const std::string quota =
      account.core_hours() > 0 ? fmt::format(" of {:g}", account.core_hours()) : "";
  return {account.name(),
          is_user ? "user" : "project",
          std::to_string(account.shares()),
          fmt::format("{:.2f}{}{}", account.used_core_hours(), quota,
                      account.over_quota() ? ", used up" : ""),
          period_name(account.period()),
          account.jobs() > 0 ? std::to_string(account.jobs()) : "-",
          listed(is_user ? account.projects() : account.members())};
}

int report(const control::AccountList& list) {
  return report_objects(
      list, list.accounts(), given.json,
      {"NAME", "KIND", "SHARES", "CORE-HOURS", "PER", "MOST JOBS", "PROJECTS OR MEMBERS"},
      row_of_account);
}

int set_user() {
  control::SetAccounts request;
  request.add_match()->set_name(given.name);
  request.mutable_match(0)->set_kind(Account::USER);
  *request.mutable_allotment() = allotment();
  const auto list = connect_as_owner("user", "change accounts").call<control::AccountList>(request);
  if (!list.accounts().empty()) return report(list);
  throw Error(ErrorCode::not_found,
              "no user is named " + in_quotes(given.name) + "; `p2hp invite --role user` adds one");
}

int delete_project(datapool::Session& session) {
  if (allotment().ByteSizeLong() + given.added.size() + given.removed.size() > 0)
    throw Error(ErrorCode::invalid, "--delete goes with no other change");
  control::RemoveProjects request;
  request.add_match()->set_name(as_pattern(given.name));
  if (session.call<control::AccountList>(request).total() > 0) return 0;
  throw Error(ErrorCode::not_found,
              "there is no project " + in_quotes(given.name) + "; `p2hp accounts` lists them");
}

int set_project() {
  datapool::Session session = connect_as_owner("project", "change accounts");
  if (given.deletes) return delete_project(session);
  control::SetProject request;
  request.set_name(given.name);
  *request.mutable_allotment() = allotment();
  request.mutable_members()->Add(given.added.begin(), given.added.end());
  request.mutable_removed_members()->Add(given.removed.begin(), given.removed.end());
  return report(session.call<control::AccountList>(request));
}

Row row_of_usage(const control::Usage& usage) {
  Row row = {usage.user(), or_dash(usage.project()), std::to_string(usage.succeeded()),
             std::to_string(usage.failed()), fmt::format("{:.3f}", usage.core_seconds() / 3600)};
  if (given.daily) row.insert(row.begin(), usage.day());
  return row;
}

int usage() {
  control::GetUsage request;
  control::Usage& pattern = *request.add_match();
  if (given.user) pattern.set_user(*given.user);
  if (given.project) pattern.set_project(*given.project);
  request.set_since(given.since);
  request.set_until(given.until);
  request.set_daily(given.daily);
  Row heading = {"USER", "PROJECT", "SUCCEEDED", "FAILED", "CORE-HOURS"};
  if (given.daily) heading.insert(heading.begin(), "DAY");
  const auto list = connect_briefly().call<control::UsageList>(request);
  return report_objects(list, list.rows(), given.json, heading, row_of_usage,
                        "no such usage is on record");
}

Command with_allotment(Command command) {
  return command
      .option("--shares", given.shares, 1, 1'000'000, "Its weight in the fair share (at first 1)")
      .option("--core-hours", given.core_hours, "Its quota for each period, or none")
      .option("--per", given.period, "That period: day, week, month (at first) or ever")
      .option("--jobs", given.jobs, "Its quota of unfinished jobs, or none")
      .json_flag(given.json);
}

}  // namespace

void add_account_commands(Command& p2hp) {
  p2hp.add("accounts", "List users and projects, with their shares and quotas", "p2hp accounts",
           [] {
             return report(
                 connect_to_real_pool().call<control::AccountList>(control::GetAccounts()));
           })
      .json_flag(given.json);
  with_allotment(p2hp.add("user", "Set a user's shares and quotas",
                          "p2hp user ann --shares 2 --core-hours 500", set_user))
      .option("NAME", given.name, "As `p2hp accounts` lists it, or a pattern");
  with_allotment(p2hp.add("project",
                          "Make or change a project, whose users share its part of the pool",
                          "p2hp project genomes --add ann --add bob --shares 3", set_project))
      .option("NAME", given.name, "Its name")
      .option("--add", given.added, "A user who joins it")
      .option("--remove", given.removed, "One who leaves it")
      .flag("--delete", given.deletes, "Remove the project");
  p2hp.add("usage", "Report the tasks and core time of users and projects",
           "p2hp usage --since 2027-01-01 --daily", usage)
      .option("--since", given.since, "The first day, in UTC")
      .option("--until", given.until, "The last day")
      .option("--user", given.user, "Only this user's")
      .option("--project", given.project, "Only this project's")
      .flag("--daily", given.daily, "A row for each day")
      .json_flag(given.json);
}

}  // namespace p2hp::cli

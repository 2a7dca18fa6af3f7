#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "datapool/server/ledger/components/accounts.hpp"
#include "datapool/server/ledger/components/component_handlers.hpp"
#include "datapool/server/ledger/components/events.hpp"
#include "datapool/server/ledger/components/usage.hpp"
#include "datapool/server/ledger/members/members.hpp"
#include "fdtp/control/selection.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::datapool {
namespace {

using accounts::Name;
using Page = control::Page<control::AccountList>;

constexpr double micros_per_hour = 3.6e9;
constexpr unsigned most_shares = 1'000'000;
constexpr double most_core_hours = 1e9;
constexpr std::size_t most_projects = 1000;

bool is_in(const record::Account& user, const std::string& project) {
  return std::ranges::count(user.projects(), project) > 0;
}

/// All accounts, read for one request.
class Register {
 public:
  explicit Register(Books& books) : books_(books) {
    for (std::string& user : members::user_names(books)) {
      const Name name(Table::users, std::move(user));
      accounts_[name] = accounts::find(books, name);
      for (const std::string& project : accounts_[name].projects())
        members_[project].push_back(name.second);
    }
    for (auto& [project, account] : books.records.by_name<record::Account>(Table::projects))
      accounts_[{Table::projects, project}] = std::move(account);
  }

  std::map<Name, record::Account>& all() { return accounts_; }

  bool shows(const Peer& reader, const Name& name) {
    if (reader.role == wire::OWNER) return true;
    return name.first == Table::users ? name.second == reader.name
                                      : std::ranges::count(members_[name.second], reader.name) > 0;
  }

  std::uint64_t used_by(const Name& name, control::Period period) {
    const usage::Day first = usage::start_of(period, usage::today(books_));
    const auto [sums, is_new] = used_since_.try_emplace(first);
    if (is_new) {
      usage::for_each(books_, first, usage::Day::max(),
                      [&by = sums->second](const usage::Row& row) {
                        usage::add_to(by[{Table::users, row.user}], row.used);
                        usage::add_to(by[{Table::projects, row.project}], row.used);
                      });
    }
    return sums->second[name].core_micros();
  }

  control::Account describe(const Name& name) {
    const record::Account& stored = accounts_.at(name);
    const bool is_user = name.first == Table::users;
    control::Account account;
    account.set_name(name.second);
    account.set_kind(is_user ? control::Account::USER : control::Account::PROJECT);
    account.set_shares(std::max(1U, stored.shares()));
    account.set_core_hours(double(stored.quota_core_micros()) / micros_per_hour);
    account.set_period(stored.period());
    account.set_used_core_hours(double(used_by(name, stored.period())) / micros_per_hour);
    account.set_jobs(stored.quota_jobs());
    account.set_over_quota(!accounts::exhaustion_of(books_, name, stored).empty());
    *account.mutable_projects() = stored.projects();
    if (!is_user)
      account.mutable_members()->Add(members_[name.second].begin(), members_[name.second].end());
    return account;
  }

 private:
  Books& books_;
  std::map<Name, record::Account> accounts_;
  std::map<std::string, std::vector<std::string>> members_;
  std::map<usage::Day, std::map<Name, record::Tally>> used_since_;
};

void check(const control::Allotment& allotment) {
  if (allotment.has_shares() && (allotment.shares() < 1 || allotment.shares() > most_shares))
    throw Error(ErrorCode::invalid, fmt::format("shares are from 1 to {}", most_shares));
  if (!(allotment.core_hours() >= 0 && allotment.core_hours() <= most_core_hours))
    throw Error(ErrorCode::invalid, "a quota is from 0, which is none, to 1e9 core-hours");
  if (!control::Period_IsValid(allotment.period()))
    throw Error(ErrorCode::invalid, "a period is a day, a week, a month or ever");
}

void tell(Books& books, const std::string& kind, const Name& name, const std::string& what) {
  events::append(books, {.kind = kind,
                         .text = accounts::title_of(name) + " " + what,
                         .user = name.first == Table::users ? name.second : role_name(wire::OWNER),
                         .subjects = {name.second}});
}

void allot(Books& books, Register& all, const Name& name, const control::Allotment& allotment) {
  record::Account& account = all.all().at(name);
  const std::string before = account.SerializeAsString();
  if (allotment.has_shares()) account.set_shares(allotment.shares());
  if (allotment.has_period()) account.set_period(allotment.period());
  if (allotment.has_jobs()) account.set_quota_jobs(allotment.jobs());
  if (allotment.has_core_hours())
    account.set_quota_core_micros(
        std::uint64_t(std::ceil(allotment.core_hours() * micros_per_hour)));
  if (account.SerializeAsString() == before) return;
  account.set_counted_from(
      usage::start_of(account.period(), usage::today(books)).time_since_epoch().count());
  account.set_used_core_micros(all.used_by(name, account.period()));
  books.records.put(Key(name.first, name.second), account);
  tell(books, "account.changed", name, "has other shares or quotas now");
}

void put_in_force(Books& books, const control::Allotment& allotment) {
  accounts::review(books);
  if (!allotment.has_shares()) return;
  for (const JobId job : JobBook::live_jobs(books)) books.changed_terms.insert(job);
}

void set_membership(Books& books, const std::string& user, const std::string& project,
                    bool belongs) {
  const Name name(Table::users, user);
  record::Account account = accounts::find(books, name);
  if (is_in(account, project) == belongs) return;
  auto& projects = *account.mutable_projects();
  if (belongs) *projects.Add() = project;
  if (!belongs) projects.erase(std::ranges::find(projects, project));
  books.records.put(Key(Table::users, user), account);
  tell(books, "account.changed", name,
       (belongs ? "is in the project " : "has left the project ") + project);
}

control::AccountList get_accounts(Books& books, const Peer& user,
                                  const control::GetAccounts& request) {
  Page page(request);
  Register all(books);
  for (const auto& [name, account] : all.all()) {
    if (all.shows(user, name)) page.add_if_matching(all.describe(name));
  }
  return page.reply();
}

control::AccountList set_accounts(Books& books, const Peer&, const control::SetAccounts& request) {
  Page page(request);
  check(request.allotment());
  Register all(books);
  for (const auto& [name, account] : all.all()) {
    if (!page.matches(all.describe(name))) continue;
    allot(books, all, name, request.allotment());
    page.add(all.describe(name));
  }
  put_in_force(books, request.allotment());
  return page.reply();
}

void make_project(Books& books, const std::string& project) {
  check_member_name(project);
  if (books.records.has(Key(Table::projects, project))) return;
  if (books.records.keys(Key(Table::projects)).size() == most_projects)
    throw Error(ErrorCode::invalid, fmt::format("a pool has at most {} projects", most_projects));
  books.records.put(Key(Table::projects, project), record::Account());
  tell(books, "account.added", {Table::projects, project}, "was made");
}

control::AccountList set_project(Books& books, const Peer&, const control::SetProject& request) {
  Page page(request);
  check(request.allotment());
  make_project(books, request.name());
  const std::vector<std::string> users = members::user_names(books);
  for (const auto* names : {&request.removed_members(), &request.members()}) {
    for (const std::string& user : *names) {
      if (!std::ranges::binary_search(users, user)) {
        throw Error(ErrorCode::not_found,
                    "no user is named " + in_quotes(user) + "; `p2hp accounts` lists them");
      }
      set_membership(books, user, request.name(), names == &request.members());
    }
  }
  const Name name(Table::projects, request.name());
  Register all(books);
  allot(books, all, name, request.allotment());
  put_in_force(books, request.allotment());
  page.add(all.describe(name));
  return page.reply();
}

control::AccountList remove_projects(Books& books, const Peer&,
                                     const control::RemoveProjects& request) {
  Page page(request);
  std::map<std::string, JobId> busy;
  for (const JobId job : JobBook::live_jobs(books))
    busy[JobBook::find(books, job)->status().project()] = job;
  Register all(books);
  for (const auto& [name, account] : all.all()) {
    control::Account project = all.describe(name);
    if (name.first != Table::projects || !page.matches(project)) continue;
    if (busy.contains(name.second)) {
      throw Error(ErrorCode::failed,
                  fmt::format("job {} of the project {} has not ended; wait for it or cancel it",
                              number(busy[name.second]), name.second));
    }
    for (const std::string& user : project.members())
      set_membership(books, user, name.second, false);
    books.records.erase(Key(Table::projects, name.second));
    tell(books, "account.removed", name, "was removed");
    page.add(std::move(project));
  }
  return page.reply();
}

control::UsageList get_usage(Books& books, const Peer& user, const control::GetUsage& request) {
  control::Page<control::UsageList> page(request);
  const usage::Day first =
      request.since().empty() ? usage::Day() : usage::parse_day(request.since());
  const usage::Day last =
      request.until().empty() ? usage::Day::max() : usage::parse_day(request.until());
  if (last < first) throw Error(ErrorCode::invalid, "the last day is before the first");
  std::map<std::tuple<usage::Day, std::string, std::string>, record::Tally> sums;
  usage::for_each(books, first, last, [&](const usage::Row& row) {
    if (!has_access(user, row.user)) return;
    usage::add_to(sums[{request.daily() ? row.day : first, row.user, row.project}], row.used);
  });
  for (const auto& [key, used] : sums) {
    control::Usage row;
    if (request.daily()) row.set_day(usage::day_text(std::get<0>(key)));
    row.set_user(std::get<1>(key));
    row.set_project(std::get<2>(key));
    row.set_succeeded(used.tasks());
    row.set_failed(used.failed());
    row.set_core_seconds(double(used.core_micros()) / 1e6);
    page.add_if_matching(std::move(row));
  }
  return page.reply();
}

}  // namespace

Handlers account_handlers() {
  return {handler(is_user, get_accounts), handler(is_owner, set_accounts),
          handler(is_owner, set_project), handler(is_owner, remove_projects),
          handler(is_user, get_usage)};
}

}  // namespace p2hp::datapool

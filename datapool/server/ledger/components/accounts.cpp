#include "datapool/server/ledger/components/accounts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "datapool/server/ledger/components/job_events.hpp"
#include "datapool/server/ledger/components/usage.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::datapool::accounts {
namespace {

std::vector<Name> names_of(const wire::JobStatus& job) {
  std::vector<Name> names = {{Table::users, job.owner()}};
  if (!job.project().empty()) names.emplace_back(Table::projects, job.project());
  return names;
}

std::string command_for(const Name& name) {
  return (name.first == Table::users ? "p2hp user " : "p2hp project ") + name.second;
}

bool counts_this_period(Books& books, const record::Account& account) {
  return usage::day_numbered(account.counted_from()) ==
         usage::start_of(account.period(), usage::today(books));
}

const char* period_words(control::Period period) {
  switch (period) {
    case control::DAY:
      return " a day; it is renewed at midnight UTC, or";
    case control::WEEK:
      return " a week; it is renewed on Monday, or";
    case control::EVER:
      return ";";
    default:
      return " a month; it is renewed on the first, or";
  }
}

/// A chain counts once, by the step that is under way.
std::uint64_t unfinished_jobs_of(Books& books, const Name& name) {
  return std::ranges::count_if(JobBook::live_jobs(books), [&](JobId id) {
    const JobBook job = *JobBook::find(books, id);
    return !job.status().held() && std::ranges::count(names_of(job.status()), name) > 0;
  });
}

void set_over_quota(Books& books, JobBook& job, const std::string& why) {
  if (job.status().over_quota() == why) return;
  job.status().set_over_quota(why);
  job.save();
  books.changed_terms.insert(job.id());
  why.empty() ? job_events::tell(books, job, "within_quota", "is within its quotas again")
              : job_events::tell(books, job, "over_quota", "starts no more tasks: " + why);
}

}  // namespace

record::Account find(Books& books, const Name& name) {
  return books.records.get_or_blank<record::Account>(Key(name.first, name.second));
}

std::string title_of(const Name& name) {
  return (name.first == Table::users ? "the user " : "the project ") + name.second;
}

std::string exhaustion_of(Books& books, const Name& name, const record::Account& account) {
  if (account.quota_core_micros() == 0 ||
      account.used_core_micros() < account.quota_core_micros() ||
      !counts_this_period(books, account))
    return {};
  return fmt::format(
      "{} has used up its quota of {:g} core-hours{} the pool's owner raises it with `{} "
      "--core-hours N`",
      title_of(name), double(account.quota_core_micros()) / 3.6e9, period_words(account.period()),
      command_for(name));
}

std::string project_for(Books& books, const std::string& user, const std::string& named) {
  const record::Account account = find(books, {Table::users, user});
  if (named.empty()) return account.projects().empty() ? "" : account.projects(0);
  if (std::ranges::count(account.projects(), named) > 0) return named;
  throw Error(ErrorCode::invalid,
              fmt::format("{0} is in no project {1}; `p2hp accounts` lists yours, and the pool's "
                          "owner adds you to one with `p2hp project NAME --add {0}`",
                          user, in_quotes(named)));
}

void admit(Books& books, const wire::JobStatus& job, bool is_further) {
  for (const Name& name : names_of(job)) {
    const record::Account account = find(books, name);
    if (const std::string why = exhaustion_of(books, name, account); !why.empty())
      throw Error(ErrorCode::denied, why);
    if (!is_further || account.quota_jobs() == 0 ||
        unfinished_jobs_of(books, name) < account.quota_jobs())
      continue;
    throw Error(ErrorCode::denied,
                fmt::format("{} has its quota of unfinished jobs, which is {}; wait for one or "
                            "cancel one, or the pool's owner raises it with `{} --jobs N`",
                            title_of(name), account.quota_jobs(), command_for(name)));
  }
}

void charge(Books& books, const wire::JobStatus& job, const record::Tally& used) {
  if (used.tasks() + used.failed() == 0) return;
  usage::add(books, job.project(), job.owner(), used);
  bool is_exhausted = false;
  for (const Name& name : names_of(job)) {
    record::Account account = find(books, name);
    if (account.quota_core_micros() == 0) continue;
    const std::uint64_t before =
        counts_this_period(books, account) ? account.used_core_micros() : 0;
    account.set_counted_from(
        usage::start_of(account.period(), usage::today(books)).time_since_epoch().count());
    account.set_used_core_micros(before + std::min(used.core_micros(), ~before));
    books.records.put(Key(name.first, name.second), account);
    is_exhausted = is_exhausted || account.used_core_micros() >= account.quota_core_micros();
  }
  if (is_exhausted && job.over_quota().empty()) review(books);
}

void review(Books& books) {
  std::map<Name, std::string> exhaustions;
  for (const JobId id : JobBook::live_jobs(books)) {
    JobBook job = *JobBook::find(books, id);
    if (job.status().group()) continue;  // its processes have all been started
    std::string why;
    for (const Name& name : names_of(job.status())) {
      const auto [known, is_new] = exhaustions.try_emplace(name);
      if (is_new) known->second = exhaustion_of(books, name, find(books, name));
      if (why.empty()) why = known->second;
    }
    set_over_quota(books, job, why);
  }
}

wire::JobTerms weighed_terms(Books& books, const JobBook& job) {
  wire::JobTerms terms = job.terms();
  terms.set_user_shares(find(books, {Table::users, terms.owner()}).shares());
  if (!terms.project().empty())
    terms.set_project_shares(find(books, {Table::projects, terms.project()}).shares());
  return terms;
}

wire::TermsOfJobs weighed_terms(Books& books, const std::set<JobId>& jobs) {
  wire::TermsOfJobs all;
  for (const JobId id : jobs) {
    const std::optional<JobBook> job = JobBook::find_live(books, id);
    if (!job) continue;
    wire::TermsOfJobs::Entry& entry = *all.add_jobs();
    entry.set_job(number(id));
    *entry.mutable_terms() = weighed_terms(books, *job);
  }
  return all;
}

}  // namespace p2hp::datapool::accounts

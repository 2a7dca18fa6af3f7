#include "datapool/server/ledger/jobs/job_control.hpp"

#include <fmt/format.h>

#include "datapool/server/ledger/jobs/chains.hpp"
#include "datapool/server/ledger/jobs/jobs.hpp"
#include "datapool/server/ledger/jobs/results.hpp"
#include "datapool/server/ledger/jobs/rounds.hpp"
#include "fdtp/control/call.hpp"
#include "fdtp/values/shell_word.hpp"

namespace p2hp::datapool::job_control {
namespace {

constexpr std::size_t longest_command = 4096;
/// Each reads a row of results, so more are found sooner by going through all.
constexpr int most_lookups = 100;

bool may_see(const Peer& user, const wire::JobStatus& job) {
  return !job.group() && has_access(user, job.owner());
}

/// Empty if the user has no such job.
Chain chain_of(Books& books, const Peer& user, JobId step) {
  Chain chain;
  const std::optional<JobBook> job = JobBook::find(books, step);
  if (!job || !may_see(user, job->status())) return chain;
  for (const JobBook& each : chains::steps_of(books, *job)) chain.push_back(each.report());
  return chain;
}

/// Reads all jobs only if the patterns name neither ids nor unfinished ones.
std::vector<Chain> candidates(Books& books, const Peer& user, const Patterns& patterns) {
  const auto all_patterns = [&](auto holds) {
    return !patterns.empty() && std::ranges::all_of(patterns, holds);
  };
  std::vector<JobId> steps;
  if (all_patterns(&control::Job::has_id)) {
    for (const control::Job& pattern : patterns) steps.push_back(JobId{pattern.id()});
  } else if (all_patterns([](const auto& job) { return job.has_ended() && !job.ended(); })) {
    steps = JobBook::live_jobs(books);
  } else {
    std::vector<wire::JobStatus> all;
    const Key table(Table::jobs);
    books.records.scan<record::Job>(table, table, [&](std::string_view, record::Job&& job) {
      if (may_see(user, job.status()))
        all.emplace_back(std::move(*job.mutable_status())).set_clock(books.clock);
      return true;
    });
    return chains_in(all);
  }
  std::map<std::uint64_t, Chain> by_id;
  for (const JobId step : steps) {
    if (Chain chain = chain_of(books, user, step); !chain.empty())
      by_id[chain.back().id()].swap(chain);
  }
  std::vector<Chain> chains;
  for (auto& [id, chain] : by_id) chains.push_back(std::move(chain));
  return chains;
}

JobId id_of(const Chain& chain) {
  return JobId{chain.back().id()};
}

Outcome get(const Call& call, const control::GetJobs& request) {
  Matches found(call.books, call.member, request);
  for (const Chain& chain : found.chains()) {
    if (!call.may_wait || request.wait_seconds() == 0 || has_ended(current_step(chain))) continue;
    return wait_for_end(call.books.records, JobId{current_step(chain).id()},
                        request.wait_seconds());
  }
  for (const Chain& chain : found.chains()) found.add(found.view_of(chain));
  return wrap(found.reply());
}

control::JobList cancel(Books& books, const Peer& user, const control::CancelJobs& request) {
  Matches found(books, user, request);
  for (const Chain& chain : found.chains()) {
    jobs::cancel(books, user, id_of(chain));
    found.add(found.view_as_it_is_now(chain));
  }
  return found.reply();
}

control::JobList retry(Books& books, const Peer& user, const control::RetryJobs& request) {
  Matches found(books, user, request);
  wire::RetryJob round;
  if (!request.key().empty()) round.set_key(std::string(Digest::of(request.key()).bytes()));
  for (const Chain& chain : found.chains()) {
    round.set_job(chain.back().id());
    const std::uint64_t tasks = rounds::retry(books, user, round).tasks();
    control::Job job = found.view_as_it_is_now(chain);
    job.set_retried(tasks);
    found.add(std::move(job));
  }
  return found.reply();
}

control::JobList remove_jobs(Books& books, const Peer& user, const control::RemoveJobs& request) {
  Matches found(books, user, request);
  for (const Chain& chain : found.chains()) {
    found.add(found.view_of(chain));
    jobs::remove(books, user, id_of(chain));
  }
  return found.reply();
}

class ResultsPage {
 public:
  ResultsPage(const Call& call, const control::GetResults& request)
      : call_(call),
        request_(request),
        job_(JobBook::open(call.books, JobId{request.job()}, call.member)),
        page_(request),
        in_base64_(page_.names("output_base64")) {}

  Outcome answer() {
    const auto& match = request_.match();
    const bool looks_up = !match.empty() && match.size() <= most_lookups &&
                          request_.cursor() == 0 &&
                          std::ranges::all_of(match, &control::Result::has_task);
    control::ResultList rest;
    const bool has_news = looks_up ? look_up(rest) : read_on(rest);
    if (has_news || has_ended(job_.status()) || !call_.may_wait || request_.wait_seconds() == 0)
      return wrap(page_.reply(std::move(rest)));
    return wait_for_change(job_.id(), request_.wait_seconds());
  }

 private:
  void add(const wire::Result& result) {
    if (!result.superseded())
      page_.add_if_matching(control::view_of(job_.status(), result, in_base64_));
  }

  /// Says whether all have a result.
  bool look_up(control::ResultList& rest) {
    std::set<TaskIndex> tasks;
    for (const control::Result& pattern : request_.match()) {
      if (const auto index = task_numbered(job_.status(), pattern.task())) tasks.insert(*index);
    }
    wire::FindResult question;
    question.set_job(request_.job());
    std::size_t found = 0;
    for (const TaskIndex index : tasks) {
      question.set_index(index);
      const wire::ResultPage answer = results::find(call_.books, call_.member, question);
      for (const wire::Result& result : answer.results()) add(result);
      found += answer.results_size();
    }
    rest.set_complete(found == tasks.size() || has_ended(job_.status()));
    return rest.complete();
  }

  /// Says whether the cursor has moved.
  bool read_on(control::ResultList& rest) {
    std::uint64_t cursor = request_.cursor();
    const std::uint64_t end = results_recorded(job_.status());
    if (cursor > end) {
      throw Error(ErrorCode::invalid,
                  fmt::format("the cursor of job {} is at most {}; start at 0, and go on with that "
                              "of each reply",
                              request_.job(), end));
    }
    const wire::ResultPage batch = results::read(call_.books, job_, cursor);
    for (auto result = batch.results().begin(); result != batch.results().end() && !page_.is_full();
         ++result, ++cursor)
      add(*result);
    results::note_delivery(call_.books, job_, cursor);
    rest.set_cursor(cursor);
    rest.set_complete(cursor == end && has_ended(job_.status()));
    return cursor > request_.cursor();
  }

  const Call& call_;
  const control::GetResults& request_;
  JobBook job_;
  control::Page<control::ResultList> page_;
  bool in_base64_;
};

Outcome get_results(const Call& call, const control::GetResults& request) {
  return ResultsPage(call, request).answer();
}

}  // namespace

void Matches::name_last_steps(Books& books, const Peer& user, Patterns& patterns) {
  if (std::size_t(patterns.size()) > control::most_patterns) return;  // the page refuses them
  for (control::Job& pattern : patterns) {
    const Chain chain = chain_of(books, user, JobId{pattern.id()});
    if (!chain.empty()) pattern.set_id(chain.back().id());
  }
}

void Matches::find(const Peer& user, const Patterns& patterns) {
  chains_ = candidates(books_, user, patterns);
  if (patterns.empty()) return;
  std::erase_if(chains_, [&](const Chain& chain) { return !page_.matches(view_of(chain)); });
}

control::Job Matches::view_of(const Chain& chain) const {
  control::Job job = control::view_of(chain, books_.seconds_since_1970());
  if (!page_.names("command")) return job;
  JobBook step = *JobBook::find(books_, JobId{current_step(chain).id()});
  std::string line;
  for (const std::string& word : step.outline().command()) {
    if (line.size() >= longest_command) break;
    (line += line.empty() ? "" : " ") += as_word(word.substr(0, longest_command));
  }
  job.set_command(line.substr(0, longest_command));
  return job;
}

control::Job Matches::view_as_it_is_now(const Chain& chain) const {
  return view_of(chain_of(books_, {wire::OWNER, ""}, id_of(chain)));
}

Handlers handlers() {
  return {handler(is_user, get), handler(is_user, cancel), handler(is_user, retry),
          handler(is_user, remove_jobs), handler(is_user, get_results)};
}

}  // namespace p2hp::datapool::job_control

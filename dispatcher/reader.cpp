#include "dispatcher/reader.hpp"

#include "dispatcher/checking/standings.hpp"
#include "fdtp/schema/job_spec.hpp"
#include "fdtp/schema/management.pb.h"
#include "fdtp/values/limits.hpp"

namespace p2hp::dispatcher {
namespace {

/// Inputs are read ahead up to this, so that a domain which is cut off has work to go on with.
constexpr std::size_t most_input_bytes = 64 * limits::mebibyte;
/// More would hold up the Datapool's other answers, and fewer a dispatcher that is far from it.
constexpr std::uint64_t inputs_per_request = 8192;
/// So that the drift between this PC's clock and the pool's stays far below a second.
constexpr Duration clock_reading_interval = 1min;
constexpr int standings_per_request = 1000;

}  // namespace

void Reader::on_job_known(JobId job) {
  reading_.erase(job);
  doubted_.erase(job);
}

/// Notices may have been lost with the last one.
void Reader::on_new_link(Instant now) {
  next_clock_reading_ = now;
  terms_due_ = true;
  standings::read_all_anew(roster_);
}

void Reader::on_link_lost() {
  reading_.clear();
  roster_.unread_standings.merge(std::exchange(asked_standings_, {}));
}

void Reader::forget_all() {
  asked_standings_.clear();
  doubted_.clear();
  reading_.clear();
}

bool Reader::has_room_for_inputs() const {
  return roster_.input_bytes < most_input_bytes;
}

void Reader::advance(Instant now, Outbox& out) {
  if (now >= next_clock_reading_) {
    datapool_.ask(wrap(wire::Locate()), out);
    next_clock_reading_ = now + clock_reading_interval;
  }
  if (std::exchange(terms_due_, false)) ask_for_terms(out);
  ask_for_standings(out);
  for (const JobId id : std::exchange(newly_granted_, {})) ask_for_description(id, out);
  for (const JobId id : doubted_) ask_for_description(id, out);
  for (const JobId id : roster_.unread) {
    if (reading_.contains(id)) continue;
    const Job& job = roster_.jobs.at(id);
    if (!job.queue.description()) {
      ask_for_description(id, out);
      continue;
    }
    const bool is_next = !roster_.idle.empty() || job.precedence == *job.owner->waiting.begin();
    if (!has_room_for_inputs() && (job.queue.ready() > 0 || !is_next)) continue;
    wire::ReadInputs request;
    *request.mutable_tasks() =
        job_tasks(id, RangeSet(job.queue.without_input()).take_lowest(inputs_per_request));
    datapool_.ask(wrap(std::move(request)), out);
    reading_.insert(id);
  }
}

void Reader::ask_for_terms(Outbox& out) {
  wire::GetTerms request;
  for (const auto& [id, job] : roster_.jobs) request.add_jobs(number(id));
  if (!request.jobs().empty()) datapool_.ask(wrap(std::move(request)), out);
}

void Reader::ask_for_standings(Outbox& out) {
  std::set<std::string>& unread = roster_.unread_standings;
  while (!unread.empty()) {
    wire::GetStandings request;
    while (!unread.empty() && request.workers_size() < standings_per_request) {
      request.add_workers(*unread.begin());
      asked_standings_.insert(unread.extract(unread.begin()));
    }
    datapool_.ask(wrap(std::move(request)), out);
  }
}

void Reader::ask_for_description(JobId job, Outbox& out) {
  if (!roster_.jobs.contains(job) || !reading_.insert(job).second) return;
  wire::DescribeJob request;
  request.set_job(number(job));
  datapool_.ask(wrap(request), out);
}

}  // namespace p2hp::dispatcher

#include "apps/p2hp/mpiexec/attempt.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>

#include "apps/p2hp/each/group_run.hpp"
#include "apps/p2hp/follow/wording.hpp"
#include "datapool/client/job_calls.hpp"
#include "fdtp/schema/gangs.hpp"
#include "fdtp/schema/groups.hpp"
#include "fdtp/schema/job_spec.hpp"
#include "fdtp/slot/finalized.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

using State = wire::RankNews::State;

// Between calls for news; the pause grows while there is none.
constexpr Duration shortest_pause = 2ms;
constexpr Duration longest_pause = 100ms;
constexpr Duration look_interval = 2s;

/// For a worker that has left its dispatcher to be back there, or at another.
constexpr Duration time_to_return = 4s;
/// The same if its dispatcher has gone or is frozen, which the worker must first notice.
constexpr Duration time_to_move = 14s;

/// After a rank has failed, for the others to say what they have to say and end by themselves.
constexpr Duration time_for_last_words = 1s;
constexpr Duration time_to_obey_signal = 2s;
/// For the results of ranks that are killed, which bring the end of their output.
constexpr Duration time_for_results = 2s;

bool is_ready(const std::future<wire::Message>& answer, Duration limit) {
  return answer.wait_for(limit) == std::future_status::ready;
}

}  // namespace

Attempt::Attempt(datapool::Session& session, Console& console, InputFeed& input,
                 const wire::JobSpec& spec, RankPrinter::Options printing)
    : session_(session),
      console_(console),
      printer_(console, spec.group().workers_size(), printing),
      input_(input),
      workers_(spec.group().workers().begin(), spec.group().workers().end()),
      id_(JobId{datapool::job_calls::submit(session, spec, {}).id()}),
      results_(session, id_),
      ranks_(workers_.size()),
      next_look_(Clock::now() + look_interval),
      keeper_([this](const std::stop_token& stop) { keep_alive(stop); }) {
  results_.lookout().dismiss();
}

Attempt::~Attempt() {
  remove_group(session_, id_);
}

/// On a thread of its own, since a reader of the output may hold the other up for any time.
void Attempt::keep_alive(const std::stop_token& stop) {
  wire::FollowGang call;
  call.set_job(number(id_));
  call.set_keeps_alive(true);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any alarm;
  std::future<wire::Message> answer;
  while (!alarm.wait_for(lock, stop, limits::unfollowed_gang / 6,
                         [&] { return stop.stop_requested(); })) {
    if (!answer.valid() || is_ready(answer, 0s)) answer = session_.ask(wire::MONITOR, wrap(call));
  }
}

Attempt::Outcome Attempt::follow(const Reconsider& reconsider) {
  while (!is_over_) {
    exchange_news();
    const Duration rest = answer_.valid() ? 0s : std::max<Duration>(next_call_ - Clock::now(), 0s);
    if (results_.is_ready(rest)) take_results();
    if (!is_over_ && !outcome_.has_started && Clock::now() >= next_look_) look_at_wait(reconsider);
    wind_down();
  }
  printer_.flush();
  return std::move(outcome_);
}

void Attempt::exchange_news() {
  if (!answer_.valid()) {
    if (Clock::now() < next_call_) return;
    wire::FollowGang call;
    call.set_job(number(id_));
    call.set_go(outcome_.has_started);
    printer_.add_offsets(call);
    if (outcome_.has_started && !ranks_[0].has_ended) {
      if (auto piece = input_.next_piece()) *call.mutable_input() = std::move(*piece);
    }
    answer_ = session_.ask(wire::MONITOR, wrap(std::move(call)));
  }
  if (!is_ready(answer_, longest_pause / 5)) return;
  const bool has_moved = take(unwrap<wire::GangNews>(answer_.get()));
  pause_ = has_moved ? 0s : std::clamp<Duration>(pause_ * 5 / 4, shortest_pause, longest_pause);
  next_call_ = Clock::now() + pause_;
}

/// Returns whether more news is likely to follow at once.
bool Attempt::take(const wire::GangNews& news) {
  const Instant now = Clock::now();
  const Duration passed = std::min<Duration>(now - std::exchange(last_answer_, now), 1500ms);
  if (news.domains() == 0) {
    if (last_dispatcher_ > now - silence_limit) return false;
    console_.say("p2hp: no dispatcher answers; the gang waits for one\n");
    last_dispatcher_ = never;
    return false;
  }
  last_dispatcher_ = now;
  bool has_moved = false;
  std::vector<State> states(ranks_.size(), wire::RankNews::UNKNOWN);
  for (const wire::RankNews& rank : news.ranks()) {
    if (rank.rank() >= ranks_.size() || ranks_[rank.rank()].has_ended) continue;
    states[rank.rank()] = std::max(states[rank.rank()], rank.state());
    if (!rank.has_printed()) continue;
    has_moved = printer_.take(rank) || has_moved;
    if (rank.rank() == 0) has_moved = input_.on_taken(rank.printed().input_taken()) || has_moved;
  }
  note_states(states, passed);
  if (outcome_.has_started || is_over_) return has_moved;
  const auto is_seated = [](const Rank& rank) { return rank.state == wire::RankNews::SEATED; };
  outcome_.has_started = std::ranges::all_of(ranks_, is_seated);
  is_over_ = outcome_.stepped_aside = !outcome_.has_started && news.in_the_way();
  return outcome_.has_started;
}

void Attempt::note_states(const std::vector<State>& states, Duration passed) {
  for (std::size_t index = 0; index < ranks_.size(); ++index) {
    Rank& rank = ranks_[index];
    const State state = states[index];
    // A worker's own word does not come with every answer.
    if (state != wire::RankNews::HELD || rank.state < state) rank.state = state;
    if (state > wire::RankNews::MISSING || rank.has_ended || is_on_hold_) {
      rank.unheard = rank.missed = {};
      continue;
    }
    rank.unheard += passed;
    if (state == wire::RankNews::MISSING) rank.missed += passed;
    if (rank.missed < time_to_return && rank.unheard < time_to_move) continue;
    rank.has_ended = true;
    fail(lost(index, state == wire::RankNews::MISSING
                         ? "the worker was stopped, cut off or fell silent"
                         : "its dispatcher was lost, and the worker has not been heard of since"));
  }
}

void Attempt::take_results() {
  for (wire::Result& result : results_.read()) {
    if (result.index() >= ranks_.size()) continue;
    if (std::exchange(ranks_[result.index()].has_ended, true)) continue;
    printer_.take(result, results_);
    if (!result.failure().empty()) {
      fail(std::move(result));
    } else if (!result.files().empty()) {
      outcome_.with_files.push_back(std::move(result));
    }
  }
  const wire::JobStatus& status = results_.status();
  if (status.state() == wire::JobStatus::CANCELLED && results_.cursor() >= results_recorded(status))
    throw Error(ErrorCode::failed,
                fmt::format("the gang, process group {}, was cancelled", number(id_)));
}

void Attempt::look_at_wait(const Reconsider& reconsider) {
  const wire::JobStatus status = datapool::job_calls::status(session_, id_);
  is_on_hold_ = is_on_hold(status);
  std::set<std::string> busy;
  for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
    if (ranks_[rank].state == wire::RankNews::WAITING) busy.insert(workers_[rank]);
  }
  std::string wait;
  if (!busy.empty()) wait = "the gang waits for slots that other tasks have";
  if (!status.held_by().empty()) wait = "the gang is held by " + printable(status.held_by());
  if (!status.over_quota().empty()) wait = "the gang waits: " + printable(status.over_quota());
  if (!wait.empty() && std::exchange(told_wait_, wait) != wait)
    console_.say("p2hp: " + wait + "\n");
  is_over_ = outcome_.stepped_aside = !busy.empty() && reconsider(busy);
  next_look_ = Clock::now() + look_interval;
}

void Attempt::fail(wire::Result failure) {
  if (has_passed_signal_on_) return;
  const bool was_needed = !failure.failure().ends_with(rank_door::after_finalize);
  if (was_needed && kill_at_ == never && give_up_at_ == never)
    kill_at_ = Clock::now() + (failure.cause() == wire::Result::LOST ? 0s : time_for_last_words);
  if (!outcome_.failure) outcome_.failure = std::move(failure);
  is_over_ = is_over_ || !outcome_.has_started;
}

void Attempt::wind_down() {
  const Instant now = Clock::now();
  if (Interruption::signal() != 0 && !std::exchange(has_passed_signal_on_, true)) {
    is_over_ = is_over_ || !outcome_.has_started;
    signal_group(session_, id_, Interruption::signal());
    kill_at_ = std::min(kill_at_, now + time_to_obey_signal);
  }
  is_over_ = is_over_ || now >= give_up_at_ || std::ranges::all_of(ranks_, &Rank::has_ended);
  if (is_over_ || now < kill_at_) return;
  signal_group(session_, id_, SIGKILL);
  outcome_.cut_short = std::ranges::count(ranks_, false, &Rank::has_ended);
  kill_at_ = never;
  give_up_at_ = now + time_for_results;
}

}  // namespace p2hp::cli

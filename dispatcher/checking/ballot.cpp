#include "dispatcher/checking/ballot.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fdtp/schema/job_spec.hpp"
#include "fdtp/schema/listing.hpp"
#include "fdtp/values/frames.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::dispatcher {
namespace {

/// With a verdict on no pair at all. One result that it cannot read spoils two of three pairs.
constexpr std::size_t most_validator_failures = 3;
constexpr std::size_t bytes_around_a_vote = 1024;

void append_part(std::string& text, std::string_view part) {
  append_big_endian<8>(text, part.size());
  text += part;
}

void append_blob(std::string& text, const wire::Blob& blob) {
  append_part(text, blob.digest());
  append_big_endian<8>(text, blob.size());
}

/// A PC may list them in any order, but of two puts of one name the later counts.
void append_files(std::string& text, const Files& files) {
  std::multimap<std::string_view, const wire::File*> by_path;
  for (const wire::File& file : files) by_path.emplace(file.path(), &file);
  append_big_endian<8>(text, by_path.size());
  for (const auto& [path, file] : by_path) {
    append_part(text, path);
    text += static_cast<char>(file->kind());
    append_blob(text, file->blob());
  }
}

Comparison pair_of(const Vote& one, const Vote& other) {
  return std::minmax(one.digest, other.digest);
}

}  // namespace

const std::string& voter_for(const wire::Standing& worker, const wire::Checking& rule) {
  static const std::string trusted = "the trusted";  // no volunteer's name has a space
  return worker.trust() == wire::TRUSTED && is_sampled(rule) ? trusted : worker.volunteer();
}

Digest digest_of(const wire::Result& result) {
  std::string text;
  append_part(text, result.output());
  append_blob(text, result.large_output());
  append_files(text, result.files());
  append_files(text, result.puts());
  return Digest::of(text);
}

const Vote* Ballot::vote_of(const std::string& volunteer) const {
  const auto vote = std::ranges::find(votes_, volunteer, &Vote::volunteer);
  return vote == votes_.end() ? nullptr : &*vote;
}

std::size_t Ballot::bytes() const {
  std::size_t bytes = 0;
  for (const Vote& vote : votes_) bytes += weight(vote.result) + bytes_around_a_vote;
  return bytes;
}

void Ballot::strike(const std::string& worker) {
  std::erase_if(votes_, [&](const Vote& vote) { return vote.worker == worker; });
}

void Ballot::add_verdict(const Comparison& pair, const wire::Result& verdict) {
  Likeness told = Likeness::untold;
  if (verdict.failure().empty() && verdict.exit_status() == 0) told = Likeness::same;
  if (verdict.failure().empty() && verdict.exit_status() == 1) told = Likeness::different;
  if (verdicts_.try_emplace(pair, told).second && told == Likeness::untold)
    failed_verdict_ = verdict;
}

Ballot::Likeness Ballot::likeness(const Vote& one, const Vote& other) const {
  if (one.digest == other.digest) return Likeness::same;
  if (!has_validator_) return Likeness::different;
  const auto verdict = verdicts_.find(pair_of(one, other));
  return verdict == verdicts_.end() ? Likeness::unknown : verdict->second;
}

std::size_t Ballot::support(const Vote& vote) const {
  return std::ranges::count_if(
      votes_, [&](const Vote& other) { return likeness(vote, other) == Likeness::same; });
}

bool Ballot::find_comparison(const Vote& vote) {
  const auto other = std::ranges::find_if(
      votes_, [&](const Vote& next) { return likeness(vote, next) == Likeness::unknown; });
  if (other != votes_.end()) comparison_ = pair_of(vote, *other);
  return other != votes_.end();
}

std::size_t Ballot::validator_failures() const {
  return std::ranges::count_if(verdicts_,
                               [](const auto& told) { return told.second == Likeness::untold; });
}

void Ballot::count(const wire::Checking& rule) {
  has_validator_ = !rule.validator().empty();
  const std::size_t needed = std::max(2U, rule.agree());
  const auto is_final = [&](const Vote& vote) { return vote.is_trusted && is_sampled(rule); };
  const auto leader = std::ranges::max_element(votes_, {}, [&](const Vote& vote) {
    return std::tuple(is_final(vote), support(vote), vote.is_trusted);
  });
  leader_ = leader - votes_.begin();
  const auto awaits_verdict = [&](const Vote& vote) { return find_comparison(vote); };
  const std::size_t most = rule.most() > 0 ? rule.most() : limits::copies;
  const bool validator_is_broken =
      verdicts_.size() >= most_validator_failures && validator_failures() == verdicts_.size();

  if (is_final(*leader) || support(*leader) >= needed) {
    state_ = awaits_verdict(*leader) ? State::needs_comparison : State::agreed;
  } else if (votes_.size() < needed) {
    state_ = State::needs_vote;
  } else if (std::ranges::any_of(votes_, awaits_verdict)) {
    state_ = State::needs_comparison;
  } else {
    state_ = votes_.size() >= most || validator_is_broken ? State::hopeless : State::needs_vote;
  }
}

void Ballot::add_candidates(wire::Task& task) const {
  std::size_t added = 0;
  for (auto vote = votes_.begin(); added < 2; ++vote) {
    const bool is_named = vote->digest == comparison_.first || vote->digest == comparison_.second;
    if (!is_named || std::ranges::find(votes_, vote->digest, &Vote::digest) != vote) continue;
    wire::Result& candidate = *task.add_candidates() = vote->result;
    candidate.clear_error_tail();
    candidate.clear_large_error();
    ++added;
  }
}

/// A validator may find that a result is close to one of the winners, though not to the leader.
std::vector<std::string> Ballot::liars() const {
  const Vote& leader = votes_[leader_];
  std::vector<std::string> names;
  for (const Vote& vote : votes_) {
    const auto is_between = [&](const Vote& other) {
      return likeness(leader, other) == Likeness::same && likeness(vote, other) == Likeness::same;
    };
    if (likeness(leader, vote) != Likeness::different || std::ranges::any_of(votes_, is_between))
      continue;
    const bool is_tie = !leader.is_trusted && support(vote) >= support(leader);
    if (vote.is_trusted || is_tie) return {};
    names.push_back(vote.worker);
  }
  return names;
}

Ballot::Outcome Ballot::outcome() const {
  const Vote& leader = votes_[leader_];
  Outcome outcome{leader.result, {}, {}};
  for (const Vote& vote : votes_) {
    if (likeness(leader, vote) == Likeness::same) outcome.authors.push_back(vote.worker);
  }
  if (state_ == State::agreed) outcome.liars = liars();
  return outcome;
}

wire::Result Ballot::failure() const {
  wire::Result result;
  result.set_index(votes_.front().result.index());
  result.set_tries(votes_.size());
  for (const Vote& vote : votes_) result.add_workers(vote.worker);
  if (verdicts_.empty() || validator_failures() < verdicts_.size()) {
    result.set_cause(wire::Result::DISPUTED);
    result.set_failure(fmt::format("too few of the results of {} volunteers match", votes_.size()));
    return result;
  }
  const std::string why = failed_verdict_.failure().empty()
                              ? fmt::format("exit status {}", failed_verdict_.exit_status())
                              : failed_verdict_.failure();
  result.set_failure(("its validator failed: " + why).substr(0, limits::error_text));
  result.set_error_tail(failed_verdict_.error_tail());
  return result;
}

}  // namespace p2hp::dispatcher

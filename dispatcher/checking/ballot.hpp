#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fdtp/schema/jobs.pb.h"
#include "fdtp/schema/members.pb.h"
#include "fdtp/values/digest.hpp"
#include "fdtp/values/time.hpp"

namespace p2hp::dispatcher {

/// Whether no volunteer's word is enough for the job, at least until it has earned trust.
inline bool needs_agreement(const wire::Checking& rule) {
  return rule.agree() >= 2;
}

/// Whether any of the job's results may be compared.
inline bool is_checked(const wire::Checking& rule) {
  return needs_agreement(rule) || rule.repeatable();
}

/// Whether only a part of its results is checked. A trusted worker's word is then final.
inline bool is_sampled(const wire::Checking& rule) {
  return !needs_agreement(rule) || rule.thinning();
}

/// In whose name the worker votes: its volunteer's, unless its word is final. So a trusted worker
/// can settle what another PC of the same volunteer has said.
const std::string& voter_for(const wire::Standing& worker, const wire::Checking& rule);

/// Of its output, files and puts.
Digest digest_of(const wire::Result& result);

/// One volunteer's result for a task.
struct Vote {
  std::string worker;
  std::string volunteer;
  bool is_trusted = false;
  Digest digest;
  wire::Result result;
};

/// Two different results for the validator, the lesser digest first.
using Comparison = std::pair<Digest, Digest>;

/// The provisional results of one task, and what they amount to.
class Ballot {
 public:
  enum class State { needs_vote, needs_comparison, agreed, hopeless };

  struct Outcome {
    wire::Result result;
    std::vector<std::string> authors;
    std::vector<std::string> liars;
  };

  Instant changed{};
  Instant stranded_since = never;  // no PC has been there to take it further

  const std::vector<Vote>& votes() const { return votes_; }
  const Vote* vote_of(const std::string& volunteer) const;
  std::size_t bytes() const;

  /// The volunteer must have no vote yet.
  void add(Vote vote) { votes_.push_back(std::move(vote)); }
  void strike(const std::string& worker);
  void add_verdict(const Comparison& pair, const wire::Result& verdict);

  /// Brings `state` and `comparison` up to date. There must be a vote.
  void count(const wire::Checking& rule);
  State state() const { return state_; }
  const Comparison& comparison() const { return comparison_; }
  /// Adds the results that it names.
  void add_candidates(wire::Task& task) const;

  /// The leading result, with those who share it. Only an agreed ballot names liars.
  Outcome outcome() const;
  /// The task's result if the ballot is given up.
  wire::Result failure() const;

 private:
  enum class Likeness { unknown, same, different, untold };

  Likeness likeness(const Vote& one, const Vote& other) const;
  std::size_t support(const Vote& vote) const;
  bool find_comparison(const Vote& vote);
  std::size_t validator_failures() const;
  std::vector<std::string> liars() const;

  std::vector<Vote> votes_;
  std::map<Comparison, Likeness> verdicts_;
  wire::Result failed_verdict_;  // the latest
  bool has_validator_ = false;
  State state_ = State::needs_vote;
  std::size_t leader_ = 0;
  Comparison comparison_;
};

}  // namespace p2hp::dispatcher

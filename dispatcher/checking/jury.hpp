#pragma once

#include <set>
#include <string>

#include "dispatcher/checking/ballot.hpp"

namespace p2hp::dispatcher {

/// Some volunteers who could check a job's results.
class Panel {
 public:
  /// It keeps one more than can vote on a task, which is enough to answer all that it is asked.
  void add(const std::string& volunteer, bool is_trusted);

  std::size_t volunteers() const { return volunteers_.size(); }
  bool has_other_than(const std::string& volunteer) const;
  bool can_advance(const Ballot& ballot) const;

  bool lacks_volunteers(const wire::Checking& rule) const;
  bool lacks_validator(const wire::Checking& rule) const;
  bool can_check(const wire::Checking& rule) const {
    return !lacks_volunteers(rule) && !lacks_validator(rule);
  }

 private:
  std::set<std::string> volunteers_;
  bool has_trusted_ = false;
};

/// The volunteers in a domain whose PCs fit a job.
struct Jury {
  Panel present;   // also those that rest or are kept from it for now
  Panel awake;     // those that could be given its tasks
  Panel believed;  // of those, the ones that did not join by an open invitation
};

}  // namespace p2hp::dispatcher

#include "dispatcher/checking/jury.hpp"

#include <algorithm>

#include "fdtp/values/limits.hpp"

namespace p2hp::dispatcher {

void Panel::add(const std::string& volunteer, bool is_trusted) {
  has_trusted_ = has_trusted_ || is_trusted;
  if (volunteers_.size() <= limits::copies) volunteers_.insert(volunteer);
}

bool Panel::has_other_than(const std::string& volunteer) const {
  return volunteers_.size() > volunteers_.count(volunteer);
}

bool Panel::can_advance(const Ballot& ballot) const {
  if (ballot.state() == Ballot::State::needs_comparison) return has_trusted_;
  return std::ranges::any_of(
      volunteers_, [&](const std::string& name) { return ballot.vote_of(name) == nullptr; });
}

bool Panel::lacks_volunteers(const wire::Checking& rule) const {
  return volunteers_.size() < std::max(2U, rule.agree()) && !(has_trusted_ && is_sampled(rule));
}

bool Panel::lacks_validator(const wire::Checking& rule) const {
  return !rule.validator().empty() && !has_trusted_;
}

}  // namespace p2hp::dispatcher

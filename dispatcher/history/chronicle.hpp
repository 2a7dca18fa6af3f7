#pragma once

#include <set>
#include <string>
#include <unordered_map>

#include "dispatcher/history/odometer.hpp"
#include "dispatcher/history/track.hpp"

namespace p2hp::dispatcher {

/// What a domain has run during the last day. No decision depends on it.
class Chronicle {
 public:
  Odometer odometer;

  /// It is valid until the next call.
  Track& track_of(Instant now, const std::string& worker);
  const std::unordered_map<std::string, Track>& tracks() const { return tracks_; }

  /// Of each track. They share one budget, so it falls as the domain grows.
  std::size_t capacity() const { return capacity_; }

  /// A copy that outlasts the user's jobs.
  const std::string* keep_name(const std::string& user) { return &*users_.insert(user).first; }

 private:
  void share_out(Instant now);

  std::unordered_map<std::string, Track> tracks_;
  std::set<std::string> users_;
  std::size_t capacity_ = 0;
  std::size_t shared_among_ = 0;
};

}  // namespace p2hp::dispatcher

#include "dispatcher/history/chronicle.hpp"

#include <algorithm>
#include <bit>

namespace p2hp::dispatcher {
namespace {

constexpr std::size_t spans_in_all = 256 * 1024;
constexpr std::size_t least_capacity = 16;
constexpr std::size_t most_capacity = 256;
constexpr Duration memory = 24h;

}  // namespace

Track& Chronicle::track_of(Instant now, const std::string& worker) {
  if (const auto known = tracks_.find(worker); known != tracks_.end()) return known->second;
  if (tracks_.size() == shared_among_) share_out(now);
  return tracks_[worker];
}

/// Makes room for at least half as many tracks again.
void Chronicle::share_out(Instant now) {
  std::erase_if(tracks_, [&](const auto& entry) {
    return std::ranges::none_of(entry.second.spans(),
                                [&](const Span& span) { return span.end > now - memory; });
  });
  shared_among_ = std::bit_ceil(tracks_.size() * 3 / 2 + 1);
  const std::size_t capacity =
      std::clamp(spans_in_all / shared_among_, least_capacity, most_capacity);
  if (capacity < capacity_) {
    for (auto& [worker, track] : tracks_) track.shrink(now, capacity);
  }
  capacity_ = capacity;
}

}  // namespace p2hp::dispatcher

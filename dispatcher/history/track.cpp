#include "dispatcher/history/track.hpp"

#include <algorithm>

namespace p2hp::dispatcher {
namespace {

constexpr Duration finest_grain = 250ms;
/// So many jobs and outcomes can take turns on a worker and still be joined.
constexpr std::size_t most_looked_back = 8;
/// In the older half of a full track, tasks are joined if their age is so many times their length.
constexpr int ages_per_grain = 8;

bool is_finer(const Span& span, Duration grain) {
  if (span.state == Span::State::hidden) return true;
  return double(span.busy.count()) < double(grain.count()) * double(span.tasks);
}

bool can_join(const Span& one, const Span& other, Duration grain) {
  return one.job == other.job && one.state == other.state && other.begin <= one.end + grain &&
         one.begin <= other.end + grain && is_finer(one, grain);
}

}  // namespace

Span* fold(std::vector<Span>& spans, const Span& span, Duration grain) {
  const std::size_t looked = is_finer(span, grain) ? std::min(most_looked_back, spans.size()) : 0;
  for (std::size_t back = 1; back <= looked; ++back) {
    Span& earlier = spans[spans.size() - back];
    if (!can_join(earlier, span, grain)) continue;
    earlier.begin = std::min(earlier.begin, span.begin);
    earlier.end = std::max(earlier.end, span.end);
    earlier.tasks += span.tasks;
    earlier.busy += std::min(span.busy, Duration::max() - earlier.busy);
    return nullptr;
  }
  return &spans.emplace_back(span);
}

Span* Track::add(const Span& span, std::size_t capacity) {
  if (spans_.size() >= capacity) shrink(span.end, capacity);
  return fold(spans_, span, finest_grain);
}

void Track::shrink(Instant now, std::size_t capacity) {
  const std::size_t most_kept = capacity * 3 / 4;
  if (spans_.size() <= most_kept) return;
  const auto recent = spans_.end() - std::ptrdiff_t(capacity / 2);
  std::vector<Span> older;
  for (auto span = spans_.begin(); span != recent; ++span)
    fold(older, *span, (now - span->end) / ages_per_grain);

  const auto room = std::ptrdiff_t(most_kept - capacity / 2);
  const auto kept = older.end() - std::min(room, std::ssize(older));
  for (auto span = older.begin(); span != kept; ++span)
    forgotten_ = std::max(forgotten_, span->end);

  std::vector<Span> spans;
  spans.reserve(capacity);
  spans.insert(spans.end(), kept, older.end());
  spans.insert(spans.end(), recent, spans_.end());
  spans_ = std::move(spans);
}

}  // namespace p2hp::dispatcher

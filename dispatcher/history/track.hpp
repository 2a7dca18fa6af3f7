#pragma once

#include <string>
#include <vector>

#include "fdtp/values/ids.hpp"
#include "fdtp/values/time.hpp"

namespace p2hp::dispatcher {

/// Tries of one job that ended alike on one worker.
struct Span {
  enum class State : std::uint8_t { succeeded, failed, running, interrupted, hidden };

  Instant begin{};
  Instant end{};
  State state = State::succeeded;
  bool is_group = false;
  JobId job{};
  const std::string* owner = nullptr;
  std::int64_t task = 0;  // the first, as users number it
  std::uint64_t tasks = 1;
  Duration busy = end - begin;  // the lengths of its tasks together
};

/// Joins the span to a recent one of its kind if the tasks of both, and the gap between them, are
/// briefer than the grain. Otherwise it appends the span and returns it.
Span* fold(std::vector<Span>& spans, const Span& span, Duration grain);

/// What one worker has run, in a bounded number of spans: the older, the coarser.
class Track {
 public:
  /// Returns the span unless it has joined another.
  Span* add(const Span& span, std::size_t capacity);

  /// Leaves at most three quarters of the capacity in use.
  void shrink(Instant now, std::size_t capacity);

  const std::vector<Span>& spans() const { return spans_; }
  /// The end of the latest span that had to go.
  Instant forgotten() const { return forgotten_; }

 private:
  std::vector<Span> spans_;
  Instant forgotten_ = Instant::min();
};

}  // namespace p2hp::dispatcher

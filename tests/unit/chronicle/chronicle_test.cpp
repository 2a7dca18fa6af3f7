#include "dispatcher/history/chronicle.hpp"

#include <catch2/catch.hpp>

#include <random>

namespace p2hp::dispatcher {
namespace {

constexpr Instant start{1000h};

Span span_until(Instant end, Duration took, std::uint64_t job = 1,
                Span::State state = Span::State::succeeded) {
  return {.begin = end - took, .end = end, .state = state, .job = JobId{job}};
}

std::uint64_t tasks_in(const Track& track) {
  std::uint64_t tasks = 0;
  for (const Span& span : track.spans()) tasks += span.tasks;
  return tasks;
}

}  // namespace

TEST_CASE("a million brief tasks are one span for each job and outcome") {
  Track track;
  for (int task = 0; task < 1'000'000; ++task) {
    const auto state = task % 1000 == 7 ? Span::State::failed : Span::State::succeeded;
    track.add(span_until(start + task * 3us, 2us, 1 + task % 2, state), 16);
  }
  CHECK(track.spans().size() == 3);
  CHECK(tasks_in(track) == 1'000'000);
}

TEST_CASE("recent long tasks have spans of their own, and older ones are joined") {
  Track track;
  for (int task = 1; task <= 5000; ++task) track.add(span_until(start + task * 5s, 5s), 64);
  CHECK(track.spans().size() <= 64);
  CHECK(tasks_in(track) == 5000);
  CHECK(track.forgotten() == Instant::min());
  for (auto span = track.spans().end() - 32; span != track.spans().end(); ++span)
    CHECK(span->tasks == 1);
}

TEST_CASE("a track stays in its capacity, and has every task that it does not say it forgot") {
  std::mt19937 random(GENERATE(range(1U, 21U)));
  const std::size_t capacity = 16 << random() % 3;
  const unsigned jobs = 1 + random() % 12;
  Track track;
  std::vector<Span> added;
  Instant now = start;
  for (int task = 0; task < 1500; ++task) {
    const Duration took = 1ms * (1 << random() % 15);
    now += took * (random() % 3);
    added.push_back(span_until(now, took, random() % jobs, Span::State(random() % 10 == 0)));
    track.add(added.back(), capacity);
    REQUIRE(track.spans().size() <= capacity);
  }
  for (const Span& task : added) {
    const auto covers = [&](const Span& span) {
      return span.job == task.job && span.state == task.state && span.begin <= task.begin &&
             task.end <= span.end;
    };
    REQUIRE((task.end <= track.forgotten() || std::ranges::any_of(track.spans(), covers)));
  }
  if (track.forgotten() == Instant::min()) CHECK(tasks_in(track) == added.size());
}

TEST_CASE("ten thousand workers share one budget, and those of yesterday leave it") {
  Chronicle chronicle;
  const auto fill = [&](Instant now, int first, int workers) {
    for (int worker = first; worker < first + workers; ++worker) {
      Track& track = chronicle.track_of(now, std::to_string(worker));
      for (std::size_t job = 0; job < chronicle.capacity(); ++job)
        track.add(span_until(now, 1s, job), chronicle.capacity());
    }
  };
  fill(start, 0, 10'000);
  std::size_t bytes = 0;
  for (const auto& [worker, track] : chronicle.tracks())
    bytes += track.spans().capacity() * sizeof(Span);
  CHECK(bytes <= 16 << 20);
  fill(start + 25h, 10'000, 7000);
  CHECK(chronicle.tracks().size() == 7000);
}

TEST_CASE("each step of the odometer holds what happened in it") {
  std::mt19937 random(GENERATE(range(1U, 11U)));
  const Duration period = GENERATE(as<Duration>(), 1min, 5min, 1h, 24h);
  struct Change {
    Instant at;
    std::uint64_t busy;
    bool succeeded;
  };
  Odometer odometer;
  std::vector<Change> changes;
  Instant now = start;
  for (int change = 0; change < 300; ++change) {
    now += period / (1 << (3 + random() % 12)) + 1ms;
    changes.push_back({now, random() % 8, random() % 4 > 0});
    odometer.set_slots(now, changes.back().busy, 8);
    odometer.count(now, changes.back().succeeded);
  }
  // It ends with the last whole step.
  const Instant end = std::chrono::ceil<std::chrono::minutes>(now);
  const Odometer::History history = odometer.history(end + 900ms, period);
  REQUIRE(history.steps.size() <= 150);
  REQUIRE(history.step * std::ssize(history.steps) == period);

  for (Instant from = end - period; const Odometer::Reading& step : history.steps) {
    const Instant to = from + history.step;
    Odometer::Reading expected;
    for (const Change& change : changes) {
      const Instant next = &change == &changes.back() ? end : (&change + 1)->at;
      const std::chrono::duration<double> within = std::min(next, to) - std::max(change.at, from);
      expected.busy_slot_seconds += double(change.busy) * std::max(0.0, within.count());
      if (from <= change.at && change.at < to)
        ++(change.succeeded ? expected.succeeded : expected.failed);
    }
    REQUIRE(step.succeeded == Approx(expected.succeeded).margin(1e-6));
    REQUIRE(step.failed == Approx(expected.failed).margin(1e-6));
    REQUIRE(step.busy_slot_seconds == Approx(expected.busy_slot_seconds).margin(1e-4));
    from = to;
  }
}

}  // namespace p2hp::dispatcher

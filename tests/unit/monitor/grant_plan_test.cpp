#include "monitor/grant_plan.hpp"

#include <catch2/catch.hpp>

#include <random>

namespace p2hp::monitor {
namespace {

using Counts = std::map<std::string, std::uint64_t>;
using Jobs = std::map<JobId, wire::JobShares>;
using Slots = Counts;

constexpr std::uint64_t millisecond = 1000;

Backlog backlog_of(const Jobs& jobs) {
  Backlog backlog;
  for (const auto& [id, job] : jobs) backlog.put(job);
  return backlog;
}

Rooms rooms_of(const Slots& slots) {
  Rooms rooms;
  for (const auto& [dispatcher, count] : slots) rooms[dispatcher].slots = count;
  return rooms;
}

std::vector<Move> grants_for(const Jobs& jobs, const Slots& slots) {
  return plan_grants(backlog_of(jobs), rooms_of(slots));
}

std::vector<Move> recalls_for(const Jobs& jobs, const Slots& slots) {
  return plan_recalls(backlog_of(jobs), rooms_of(slots));
}

void add_job(Jobs& jobs, std::uint64_t ungranted, std::uint64_t mean_micros,
             const Counts& granted = {}) {
  const JobId id{jobs.size() + 1};
  wire::JobShares& job = jobs[id];
  job.set_job(number(id));
  job.set_ungranted(ungranted);
  job.set_mean_micros(mean_micros);
  for (const auto& [dispatcher, count] : granted) (*job.mutable_granted())[dispatcher] = count;
}

Jobs one_job(std::uint64_t ungranted, std::uint64_t mean_micros, const Counts& granted = {}) {
  Jobs jobs;
  add_job(jobs, ungranted, mean_micros, granted);
  return jobs;
}

Counts by_dispatcher(const std::vector<Move>& moves) {
  Counts counts;
  for (const Move& move : moves) counts[move.dispatcher] += move.count;
  return counts;
}

/// Does what the Datapool and the dispatchers would. False if the plans want nothing.
bool follow_plans(Jobs& jobs, const Slots& slots) {
  const std::vector<Move> grants = grants_for(jobs, slots);
  for (const Move& move : grants) {
    wire::JobShares& job = jobs.at(move.job);
    REQUIRE((move.count > 0 && move.count <= job.ungranted() && slots.at(move.dispatcher) > 0));
    job.set_ungranted(job.ungranted() - move.count);
    (*job.mutable_granted())[move.dispatcher] += move.count;
  }
  if (!grants.empty()) return true;
  const std::vector<Move> recalls = recalls_for(jobs, slots);
  for (const Move& move : recalls) {
    wire::JobShares& job = jobs.at(move.job);
    std::uint64_t& held = (*job.mutable_granted())[move.dispatcher];
    REQUIRE(move.count > 0);
    job.set_ungranted(job.ungranted() + std::min(held, move.count));
    held -= std::min(held, move.count);
  }
  return !recalls.empty();
}

TEST_CASE("a job is shared by slots, and a domain without any gets nothing") {
  CHECK(by_dispatcher(grants_for(one_job(400, millisecond), {{"a", 1}, {"b", 3}, {"c", 0}})) ==
        Counts{{"a", 100}, {"b", 300}});
  CHECK(grants_for(one_job(400, millisecond), {}).empty());
}

TEST_CASE("the least loaded dispatcher comes first") {
  Jobs jobs = one_job(0, 1000 * millisecond, {{"a", 10}, {"b", 4}, {"c", 20}});
  add_job(jobs, 1, 0);
  CHECK(grants_for(jobs, {{"a", 2}, {"b", 2}, {"c", 2}}) == std::vector<Move>{{"b", JobId{2}, 1}});
  CHECK(grants_for(jobs, {{"a", 8}, {"b", 2}, {"c", 2}}) == std::vector<Move>{{"a", JobId{2}, 1}});
}

TEST_CASE("a dispatcher holds seconds of work, and is topped up once half is gone") {
  const auto granted = [](std::uint64_t mean_micros, std::uint64_t held) {
    return by_dispatcher(
        grants_for(one_job(1'000'000, mean_micros, {{"a", held}}), {{"a", 2}}))["a"];
  };
  CHECK(granted(0, 0) == 16);
  CHECK(granted(60'000 * millisecond, 0) == 16);
  CHECK(granted(1, 0) == 40'000);
  CHECK(granted(millisecond, 0) == 8000);
  CHECK(granted(millisecond, 4001) == 0);
  CHECK(granted(millisecond, 4000) == 4000);
}

TEST_CASE("grants shrink as a job nears its end") {
  const auto [left, each] = GENERATE(
      table<std::uint64_t, std::uint64_t>({{100'000, 4000}, {6000, 3000}, {100, 50}, {2, 1}}));
  CHECK(by_dispatcher(grants_for(one_job(left, millisecond), {{"a", 1}, {"b", 1}})) ==
        Counts{{"a", each}, {"b", each}});
}

TEST_CASE("queued tasks are recalled for idle slots only, the newest job's first") {
  const Slots slots = {{"a", 2}, {"b", 2}};
  CHECK(by_dispatcher(recalls_for(one_job(0, 0, {{"a", 100}}), slots)) == Counts{{"a", 50}});
  CHECK(recalls_for(one_job(0, 0, {{"a", 100}, {"b", 2}}), slots).empty());
  CHECK(recalls_for(one_job(0, 0, {{"a", 2}}), slots).empty());

  Jobs jobs = one_job(0, millisecond, {{"a", 90}});
  add_job(jobs, 0, 0, {{"a", 10}});
  CHECK(recalls_for(jobs, slots) == std::vector<Move>{{"a", JobId{2}, 10}, {"a", JobId{1}, 40}});
}

TEST_CASE("a domain without workers gives everything back, if another can take it") {
  const Jobs jobs = one_job(0, 0, {{"a", 7}, {"b", 50}});
  CHECK(by_dispatcher(recalls_for(jobs, {{"a", 0}, {"b", 1}})) == Counts{{"a", 7}});
  CHECK(recalls_for(jobs, {{"a", 0}, {"b", 0}}).empty());
}

TEST_CASE("of 10,000 queued jobs only each user's first are granted") {
  Jobs jobs;
  for (int i = 0; i < 10'000; ++i) add_job(jobs, 1, 0);
  jobs[JobId{9000}].mutable_terms()->set_owner("ann");
  jobs[JobId{9500}].mutable_terms()->set_priority(1);
  std::set<std::uint64_t> granted;
  for (const Move& move : grants_for(jobs, {{"a", 1}})) granted.insert(number(move.job));
  CHECK(granted == std::set<std::uint64_t>{1, 2, 3, 4, 9000, 9500});
}

TEST_CASE("a job that more urgent ones have pushed far back loses its grant") {
  Jobs jobs;
  for (int priority = 0; priority < 6; ++priority) {
    add_job(jobs, 100, 0, {{"a", 8}});
    jobs.rbegin()->second.mutable_terms()->set_priority(priority);
  }
  CHECK(recalls_for(jobs, {{"a", 1}}) == std::vector<Move>{{"a", JobId{1}, 8}});
}

TEST_CASE("a job goes to domains by their places for it, and leaves one that has none") {
  wire::Capacity none;
  wire::Capacity one;
  (*none.mutable_places())[1] = 0;
  (*one.mutable_places())[1] = 1;
  const Rooms rooms = {{"a", {8, &none.places()}}, {"b", {8, &one.places()}}, {"c", {3}}};
  CHECK(by_dispatcher(plan_grants(backlog_of(one_job(400, millisecond)), rooms)) ==
        Counts{{"b", 100}, {"c", 300}});
  CHECK(by_dispatcher(plan_recalls(backlog_of(one_job(0, 0, {{"a", 5}})), rooms)) ==
        Counts{{"a", 5}});
  CHECK(jobs_without_room(rooms).empty());
  CHECK(jobs_without_room({{"a", rooms.at("a")}, {"empty", {}}}) == std::set{JobId{1}});
}

TEST_CASE("from any start the plans come to rest, and no slot idles while a task waits") {
  std::mt19937 random(1);
  const auto any_of_scale = [&](unsigned bits) { return random() % (1U << random() % bits); };
  for (int round = 0; round < 500; ++round) {
    CAPTURE(round);
    const Slots slots = {
        {"a", any_of_scale(6)}, {"b", any_of_scale(6)}, {"c", 1 + any_of_scale(6)}};
    Jobs jobs;
    for (auto count = 1 + random() % 3; count > 0; --count) {
      add_job(jobs, any_of_scale(12), any_of_scale(24),
              {{"a", any_of_scale(10)}, {"b", any_of_scale(4)}});
    }
    for (int step = 0; follow_plans(jobs, slots); ++step) REQUIRE(step < 20);

    Counts held;
    bool waits = false;
    bool idles = false;
    for (const auto& [id, job] : jobs) {
      waits = waits || job.ungranted() > 0;
      for (const auto& [dispatcher, count] : job.granted()) held[dispatcher] += count;
    }
    for (const auto& [dispatcher, count] : slots) {
      waits = waits || held[dispatcher] > count;
      idles = idles || held[dispatcher] < count;
    }
    REQUIRE_FALSE((waits && idles));
  }
}

}  // namespace
}  // namespace p2hp::monitor

#pragma once

#include <catch2/catch.hpp>

#include <deque>
#include <set>

#include "fdtp/schema/conversions.hpp"
#include "worker/core/worker.hpp"

namespace p2hp::worker {

using Indexes = std::vector<TaskIndex>;
using News = std::vector<std::string>;

inline wire::Task task(TaskIndex index, unsigned slots = 0) {
  wire::Task made;
  made.set_index(index);
  made.set_slots(slots);
  return made;
}

inline wire::File file(const std::string& path, const std::string& content) {
  wire::File made;
  made.set_path(path);
  *made.mutable_blob() = to_wire(Blob::of(content));
  return made;
}

inline wire::Task with_files(TaskIndex index) {
  wire::Task made = task(index);
  *made.add_files() = file("own", "input " + std::to_string(index));
  *made.add_files() = file("same", "the same for all");
  return made;
}

inline wire::Settled settlement(const RangeSet& tasks) {
  wire::Settled settled;
  *settled.add_jobs() = job_tasks(JobId{1}, tasks);
  return settled;
}

/// A worker's core, for which the test plays both its dispatcher and its PC.
class LoneWorker : private Pc, private Outbox {
 public:
  static constexpr std::int64_t first_reading = 1'000'000;

  explicit LoneWorker(std::size_t slots = 1, Instant ends = never)
      : core(*this, {.slots = slots, .dispatcher = wire::Endpoint(), .ends = ends}, {}, 1) {
    pass({});
    hear(wire::Attached());
  }

  template <typename Body>
  void hear(Body body, std::uint64_t call = 0) {
    core.on_message(now, {link_}, wrap(std::move(body), call), *this);
    pass({});
  }

  /// Advances the core only at the times that it asks for.
  void pass(Duration time) {
    const Instant end = now + time;
    for (Instant due = now; due <= end; due = core.advance(now, *this)) now = std::max(now, due);
    now = end;
  }

  std::int64_t reading() const { return first_reading + (now - Instant()) / 1ms; }

  /// The first tasks of a job describe it as `description` says, and its files come at once.
  void assign(const std::vector<wire::Task>& tasks, std::uint64_t job = 1, bool urgent = false) {
    wire::Assign message;
    message.set_job(job);
    message.set_urgent(urgent);
    message.set_clock(reading());
    message.mutable_tasks()->Add(tasks.begin(), tasks.end());
    RangeSet warranted;
    for (const wire::Task& given : tasks) warranted.add(given.index());
    *message.mutable_warrant()->mutable_tasks() = to_wire(warranted);
    const bool is_new = described_.insert(job).second;
    description.set_job(job);
    if (is_new) *message.mutable_description() = description;
    hear(message);
    if (is_new && !fetches.empty()) answer_fetch();
  }

  void answer_fetch(const std::optional<Error>& failure = {}) {
    const Errand fetch = take(fetches);
    if (!failure) held.insert(fetch.blobs.begin(), fetch.blobs.end());
    core.on_fetched(now, fetch.stay, failure, *this);
    pass({});
  }

  void answer_upload(const std::optional<Error>& failure = {}) {
    const Errand upload = take(uploads);
    core.on_uploaded(now, upload.stay, upload.cargo, failure, *this);
    pass({});
  }

  /// Each is about the slot's first task.
  void finish(std::size_t slot = 0, wire::Result result = {}) {
    Batch batch = std::move(running.extract(slot).mapped());
    result.set_index(batch.tasks[0].index());
    for (const Blob& blob : blobs_in(result)) held.insert(blob);
    release(batch.stay, blobs_to_start(batch.tasks[0]));
    batch.tasks.erase(batch.tasks.begin());
    tell(slot, {.stay = batch.stay, .results = {result}, .unfinished = batch.tasks});
  }
  void break_off(std::size_t slot = 0) {
    const Batch batch = std::move(running.extract(slot).mapped());
    tell(slot, {.stay = batch.stay, .unfinished = batch.tasks});
  }
  void checkpoint(const std::string& state, std::size_t slot = 0) {
    const Batch& batch = running.at(slot);
    wire::Checkpoint saved;
    saved.set_index(batch.tasks[0].index());
    *saved.add_files()->mutable_blob() = to_wire(*held.insert(Blob::of(state)));
    tell(slot, {.stay = batch.stay, .checkpoints = {saved}, .running = saved.index()});
  }
  void tell(std::size_t slot, Progress progress) {
    core.on_progress(now, slot, std::move(progress), *this);
    pass({});
  }

  void answer_peek(std::size_t slot, std::uint64_t call, const std::string& output) {
    wire::Peeked answer;
    answer.set_output(output);
    core.on_peeked(slot, call, std::move(answer), *this);
  }

  void allow(const Allowance& allowance) {
    core.allow(now, allowance, *this);
    pass({});
  }

  void refuse_fetch(const std::string& reason) {
    core.on_refused(now, take(fetches).stay, reason, *this);
    pass({});
  }

  void lose_link(const Error& why) { core.on_link_lost(now, link_, why, *this); }

  void reconnect(const Error& why = {ErrorCode::unavailable, "gone"}) {
    lose_link(why);
    pass(1s);
    hear(wire::Attached());
  }

  struct Errand {
    Stay stay;
    std::vector<Blob> blobs;
    Cargo cargo{};
  };

  Instant now{};
  wire::JobDescription description = subtask_job();

  // What the PC was asked
  std::deque<Errand> fetches;
  std::deque<Errand> uploads;
  std::map<std::size_t, Batch> running;
  Indexes started;  ///< The first task of each batch.
  std::vector<std::pair<RangeSet, Parting>> stops;
  std::vector<std::string> sought;
  wire::Peek peek_request;
  std::multiset<Blob> held;
  bool frozen = false;
  int vacated = 0;
  int ended = 0;

  // What the dispatcher has heard
  std::vector<std::string> news;  ///< "checkpoint 1", "result 1", "returned 1", in order.
  std::vector<wire::Checkpoint> checkpoints;
  std::map<TaskIndex, wire::Result> results;
  std::vector<wire::WorkerHeartbeat> heartbeats;
  std::map<std::uint64_t, wire::Peeked> peeked;
  std::vector<wire::Attach> attachments;
  std::vector<std::string> refusals;
  std::size_t longest_message = 0;

  Worker core;

 private:
  static wire::JobDescription subtask_job() {
    wire::JobDescription job;
    job.mutable_spec()->add_command("./program");
    job.mutable_spec()->set_warm(true);
    return job;
  }

  static Errand take(std::deque<Errand>& errands) {
    REQUIRE_FALSE(errands.empty());
    Errand first = std::move(errands.front());
    errands.pop_front();
    return first;
  }

  wire::WorkerHeartbeat describe() override { return {}; }
  void look_for(std::vector<std::string> programs) override { sought = programs; }
  void fetch(Stay stay, Description, std::vector<Blob> blobs) override {
    fetches.push_back({stay, blobs});
  }
  void run(std::size_t slot, Batch batch) override {
    started.push_back(batch.tasks[0].index());
    REQUIRE(running.emplace(slot, batch).second);
  }
  void stop(std::size_t, RangeSet tasks, Parting parting) override {
    stops.emplace_back(tasks, parting);
  }
  void freeze(bool still) override { frozen = still; }
  void vacate() override { ++vacated; }
  void peek(std::size_t, wire::Peek request, std::uint64_t) override { peek_request = request; }
  void upload(Stay stay, Description, Cargo cargo, std::vector<Blob> blobs) override {
    uploads.push_back({stay, blobs, cargo});
  }
  void release(Stay, std::vector<Blob> blobs) override {
    for (const Blob& blob : blobs) {
      if (held.extract(blob).empty()) FAIL("a blob that is not held was let go");
    }
  }
  void end(Stay) override { ++ended; }
  void save(Spool) override {}

  LinkId dial(wire::Role, const Addresses&) override { return link_ = LinkId{number(link_) + 1}; }
  void close(LinkId, const std::optional<Error>&) override {}
  void note(const std::string&) override {}
  void send(LinkId, wire::Message&& message) override {
    longest_message = std::max(longest_message, message.ByteSizeLong());
    if (message.has_worker_heartbeat()) heartbeats.push_back(message.worker_heartbeat());
    if (message.has_attach()) attachments.push_back(message.attach());
    for (const auto& refusal : message.report().refusals()) refusals.push_back(refusal.reason());
    if (message.has_peeked()) peeked[message.call()] = message.peeked();
    for (const wire::JobResults& batch : message.report().finished()) {
      for (const wire::Result& result : batch.results()) {
        news.push_back("result " + std::to_string(result.index()));
        results[result.index()] = result;
      }
      for (const wire::Checkpoint& saved : batch.checkpoints()) {
        news.push_back("checkpoint " + std::to_string(saved.index()));
        checkpoints.push_back(saved);
      }
    }
    for (const wire::JobTasks& returned : message.report().returned()) {
      from_wire(returned.tasks()).for_each([&](TaskIndex index) {
        news.push_back("returned " + std::to_string(index));
      });
    }
  }

  LinkId link_ = LinkId::none;
  std::set<std::uint64_t> described_;
};

}  // namespace p2hp::worker

#include "lone_worker.hpp"

namespace p2hp::worker {
namespace {

using Catch::Contains;
using Beat = wire::WorkerHeartbeat;

const Allowance owner_is_here{.rest = Beat::OWNER_ACTIVE};

wire::Task validation(TaskIndex index) {
  wire::Task made = task(index);
  *made.add_candidates()->mutable_large_output() = to_wire(Blob::of("one output"));
  *made.add_candidates()->add_files() = file("out", "another");
  return made;
}

RangeSet covered_by(const HeldWarrants::List& warrants) {
  RangeSet tasks;
  for (const wire::Warrant& warrant : warrants) tasks.add(from_wire(warrant.tasks()));
  return tasks;
}

TEST_CASE("a resting worker freezes what runs, and returns and fetches nothing else") {
  LoneWorker worker;
  worker.assign({task(0), task(1)});
  worker.assign({with_files(2)});
  worker.pass(3s);
  worker.allow(owner_is_here);
  CHECK(worker.frozen);
  CHECK(worker.news == News{"returned 1", "returned 2"});
  CHECK(worker.heartbeats.back().slots() == 0);
  CHECK(worker.heartbeats.back().usual_slots() == 1);
  CHECK(worker.heartbeats.back().rest() == Beat::OWNER_ACTIVE);
  worker.answer_fetch();
  CHECK(worker.held.empty());
  worker.assign({task(7)}, 2);
  CHECK(worker.fetches.empty());
  CHECK(worker.news.back() == "returned 7");

  worker.pass(29s);
  worker.allow({});
  CHECK_FALSE(worker.frozen);
  CHECK(worker.heartbeats.back().slots() == 1);
  CHECK(worker.heartbeats.back().tasks(0).millis() == 3000);
  worker.pass(1min);
  CHECK(worker.stops.empty());
}

TEST_CASE("frozen tasks go back with their checkpoints if the owner stays") {
  LoneWorker worker;
  worker.assign({task(0)});
  worker.allow(owner_is_here);
  worker.pass(20s);
  worker.allow({.rest = Beat::ON_BATTERY});
  worker.pass(9s);
  CHECK(worker.stops.empty());
  worker.pass(1s);
  REQUIRE(worker.stops.size() == 1);
  CHECK(worker.stops[0].second == Parting::with_checkpoint);
  CHECK(worker.vacated == 1);
  worker.checkpoint("half done");
  worker.break_off();
  worker.answer_upload();
  CHECK(worker.news == News{"checkpoint 0", "returned 0"});
}

TEST_CASE("with fewer cores the youngest tasks go back") {
  LoneWorker worker(4);
  for (const TaskIndex index : {5, 3, 4}) {
    worker.assign({task(index, index == 3 ? 2 : 1)});
    worker.pass(1s);
  }
  worker.allow({.slots = 3});
  worker.pass(1s);
  CHECK(worker.heartbeats.back().slots() == 3);
  REQUIRE_FALSE(worker.stops.empty());
  for (const auto& [tasks, parting] : worker.stops) CHECK(tasks == RangeSet{{4, 5}});
  worker.break_off(2);
  CHECK(worker.news == News{"returned 4"});
  worker.assign({task(6)});
  CHECK(worker.running.size() == 2);
  worker.allow({});
  CHECK(worker.started.back() == 6);
}

TEST_CASE("a job that the owner does not allow is refused, also while it runs") {
  LoneWorker worker;
  worker.description.mutable_terms()->set_owner("alice");
  worker.assign({task(0), task(1)});
  worker.allow({.users = {"alice", "bob"}});
  CHECK(worker.stops.empty());
  worker.allow({.users = {"bob"}});
  worker.break_off();
  CHECK(worker.news == News{"returned 1", "returned 0"});
  CHECK_THAT(worker.refusals.at(0), Contains("alice"));

  worker.allow({});
  worker.description.mutable_spec()->mutable_needs()->set_network(true);
  worker.assign({task(2)}, 2);
  CHECK_THAT(worker.refusals.at(1), Contains("network"));
  worker.allow({.network = true});
  worker.assign({task(2)}, 2);
  worker.answer_fetch();
  CHECK(worker.started == Indexes{0, 2});
}

TEST_CASE("a job whose signature is wrong comes back with the reason, and costs no rest") {
  LoneWorker worker;
  wire::Assign assignment;
  *assignment.mutable_description() = worker.description;
  *assignment.add_tasks() = task(0);
  worker.hear(assignment);
  worker.refuse_fetch("forged");
  worker.pass(10s);
  CHECK(worker.news == News{"returned 0"});
  CHECK(worker.refusals == News{"forged"});
  CHECK(worker.started.empty());
  CHECK(worker.fetches.empty());
  for (const Beat& heartbeat : worker.heartbeats) CHECK(heartbeat.slots() == 1);
}

TEST_CASE("a dispatcher cannot replace a job that has been verified") {
  LoneWorker worker;
  worker.assign({task(0)});
  worker.finish();
  wire::Assign assignment;
  assignment.set_job(1);
  *assignment.mutable_description() = worker.description;
  assignment.mutable_description()->mutable_spec()->set_command(0, "./other");
  assignment.mutable_description()->set_ticket("new");
  *assignment.add_tasks() = task(1);
  worker.hear(assignment);
  CHECK(worker.running.at(0).job->spec().command(0) == "./program");
  CHECK(worker.running.at(0).job->ticket() == "new");
}

TEST_CASE("only the warrants of unsettled tasks are shown and saved") {
  LoneWorker worker;
  for (TaskIndex index = 0; index < 300; ++index) {
    worker.assign({task(index)});
    worker.finish();
    if (index != 7) worker.hear(settlement({{index, index + 1}}));
  }
  worker.assign({task(300), task(301)});
  const RangeSet held{{7, 8}, {300, 302}};
  CHECK(covered_by(worker.core.spool().jobs(0).warrants()).contains(7));
  worker.reconnect();
  CHECK(covered_by(worker.attachments.back().holdings(0).warrants()) == held);
}

TEST_CASE("a verdict is sent once, and only to the dispatcher that asked") {
  LoneWorker worker;
  worker.description.mutable_spec()->mutable_checking()->add_validator("cmp");
  worker.assign({validation(0), validation(1), validation(2), validation(3)});
  CHECK(worker.fetches.at(0).blobs.size() == 8);
  worker.answer_fetch();
  wire::Result differ;
  differ.set_exit_status(1);
  worker.finish(0, differ);
  CHECK(worker.results.at(0).exit_status() == 1);
  CHECK(worker.results.at(0).has_task());
  CHECK(worker.running.at(0).tasks.size() == 1);
  worker.finish(0, failure_of(1, "out of memory"));
  CHECK(worker.results.at(1).exit_status() == -1);
  CHECK(worker.core.spool().jobs().empty());

  worker.reconnect();
  CHECK(from_wire(worker.attachments.back().holdings(0).tasks()).empty());
  worker.finish();
  CHECK(worker.news == News{"result 0", "result 1", "returned 2"});
  CHECK(worker.held.empty());
}

TEST_CASE("a validation for a job without a validator breaks the protocol") {
  LoneWorker worker;
  CHECK_THROWS_WITH(worker.assign({validation(0)}), Contains("validator"));
}

TEST_CASE("a job without tasks gives up its files, and can come again") {
  LoneWorker worker;
  worker.assign({task(0)});
  worker.finish();
  worker.core.shed_idle_jobs(worker.now);
  CHECK(worker.ended == 0);
  worker.hear(settlement({{0, 1}}));
  worker.core.shed_idle_jobs(worker.now - 1s);
  CHECK(worker.ended == 0);
  worker.core.shed_idle_jobs(worker.now);
  worker.core.shed_idle_jobs(worker.now);
  CHECK(worker.ended == 1);
  worker.assign({task(1)});
  worker.answer_fetch();
  CHECK(worker.started == Indexes{0, 1});
}

TEST_CASE("a worker that is displaced twice leaves the link to its twin") {
  const Error displaced(ErrorCode::stale, "this worker has connected again");
  LoneWorker worker;
  worker.reconnect(displaced);
  worker.pass(2min);
  worker.reconnect(displaced);
  CHECK_FALSE(worker.core.link().is_duplicated());
  worker.lose_link(displaced);
  CHECK(worker.core.link().is_duplicated());
  const std::size_t attachments = worker.attachments.size();
  worker.pass(59s);
  CHECK(worker.attachments.size() == attachments);
}

}  // namespace
}  // namespace p2hp::worker

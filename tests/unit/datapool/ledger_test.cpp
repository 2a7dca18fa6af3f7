#include <catch2/catch.hpp>

#include "fdtp/control/jobs.pb.h"
#include "fdtp/schema/job_spec.hpp"
#include "tests/unit/datapool/scene.hpp"

namespace p2hp::datapool {
namespace {

using Catch::Contains;

TEST_CASE_METHOD(Scene, "many requests share one sync, and none is answered before it") {
  const Blob blob = upload(alice.peer, "content");
  answers.clear();
  const unsigned syncs_before = store().syncs;
  const std::uint64_t refused = post(alice, wrap(naming("lost", Blob::of("never uploaded"))));
  for (int name = 0; name < 100; ++name) post(alice, wrap(naming(std::to_string(name), blob)));
  CHECK(answers.empty());
  advance();
  CHECK(store().syncs == syncs_before + 1);
  CHECK(answers.size() == 101);
  CHECK(answers_before_sync == 0);
  CHECK(answers[refused].has_failure());
  CHECK(call<wire::NameList>(alice, wire::ListNames()).names_size() == 100);
}

TEST_CASE_METHOD(Scene, "a question goes ahead of others' requests, but not of its own link's") {
  const std::uint64_t job = submit();
  wire::CancelJob cancellation;
  cancellation.set_job(job);
  wire::GetJob question;
  question.set_job(job);
  post(alice, wrap(cancellation));
  const std::uint64_t own = post(alice, wrap(question));
  const Link other = connect(wire::USER, alice.peer.name);
  const std::uint64_t plain = post(other, wrap(question));
  const std::uint64_t enclosed = post(other, wrap(control::GetJobs()));
  advance();
  CHECK(has_ended(unwrap<wire::JobStatus>(std::move(answers[own]))));
  CHECK(!has_ended(unwrap<wire::JobStatus>(std::move(answers[plain]))));
  CHECK(!unwrap<control::JobList>(std::move(answers[enclosed])).jobs(0).ended());
  CHECK(answers_before_sync == 0);
}

TEST_CASE_METHOD(Scene, "a dispatcher writes nothing under an epoch that is superseded") {
  const std::uint64_t job = submit();
  const std::string ended_by = GENERATE("a new registration", "a fence");
  wire::Fence fence;
  fence.set_lease(lease);
  fence.set_dispatcher("dispatcher");
  fence.set_epoch(epoch);
  if (ended_by == "a fence") call<wire::Done>(monitor, fence);
  if (ended_by != "a fence") enrol(lease);

  wire::Claim claim;
  claim.set_epoch(epoch);
  wire::Release release;
  release.set_epoch(epoch);
  CHECK(is_refused(ask(dispatcher, wrap(result_of(epoch, job, 0, "stale"))), ErrorCode::stale));
  CHECK(is_refused(ask(dispatcher, wrap(claim)), ErrorCode::stale));
  CHECK(is_refused(ask(dispatcher, wrap(release)), ErrorCode::stale));
  call<wire::Committed>(dispatcher, result_of(enrol(lease).epoch(), job, 0, "current"));
  CHECK(outputs(alice, job) == Outputs{"current"});
}

TEST_CASE_METHOD(Scene, "a monitor writes nothing under a lease that is superseded") {
  restart();
  const std::uint64_t new_lease = lead();
  wire::MakeGrants grants;
  grants.set_lease(lease);
  wire::Fence fence;
  fence.set_lease(lease);
  CHECK(is_refused(ask(monitor, wrap(grants)), ErrorCode::stale));
  CHECK(is_refused(ask(monitor, wrap(fence)), ErrorCode::stale));
  CHECK_THROWS_WITH(enrol(lease), Contains("another monitor leads"));
  CHECK(enrol(new_lease).epoch() > epoch);
}

TEST_CASE_METHOD(Scene, "a task's first result is recorded, and never replaced") {
  const std::uint64_t job = submit();
  wire::Commit twice = result_of(epoch, job, 2, "first");
  twice.mutable_jobs(0)->MergeFrom(result_of(epoch, job, 2, "in the same batch").jobs(0));
  call<wire::Committed>(dispatcher, twice);
  call<wire::Committed>(connect(wire::DISPATCHER, "other"),
                        result_of(enrol(lease, "other").epoch(), job, 2, "from elsewhere"));
  call<wire::Committed>(dispatcher, result_of(epoch, job, 4, "of no task"));
  call<wire::Committed>(dispatcher, result_of(epoch, job, 0, "next"));
  CHECK(outputs(alice, job) == Outputs{"first", "next"});
}

TEST_CASE_METHOD(Scene, "a digest is not a permission") {
  const Blob secret = upload(alice.peer, "Alice's");
  call<wire::Done>(alice, naming("secret", secret));
  const std::uint64_t job = submit();
  CHECK(ask_transfer(alice.peer, reading(secret)).has_syn_ack());
  CHECK(is_refused(ask_transfer(bob.peer, reading(secret)), ErrorCode::denied));
  CHECK(is_refused(ask_transfer(worker, reading(secret, access_to(job))), ErrorCode::denied));
  CHECK(call<wire::Committed>(dispatcher, large_result_of(epoch, job, secret)).refused_size() == 1);

  wire::Syn offer = reading(secret);
  offer.set_put(true);
  CHECK(unwrap<wire::SynAck>(ask_transfer(alice.peer, offer)).skipped_size() == 1);
  CHECK(unwrap<wire::SynAck>(ask_transfer(bob.peer, offer)).skipped_size() == 0);
  CHECK_THROWS_WITH(call<wire::Done>(bob, naming("mine", secret)), Contains("not in the Datapool"));
  CHECK_THROWS_WITH(outputs(bob, job), Contains("there is no job"));
}

TEST_CASE("each role is refused every request but its own") {
  const std::set<std::string> of_users = {
      "Locate",      "AddTasks",   "GetJob",  "ListJobs",   "CancelJob", "RemoveJob",
      "ReadResults", "FindResult", "GetSpec", "ReadInputs", "RetryJob",  "Renew",
      "Leave",       "PutName",    "GetName", "RemoveName", "ListNames"};
  std::map<wire::Role, std::set<std::string>> expected = {
      {wire::STRANGER, {"Join"}},
      {wire::OWNER, {"Invite", "Revoke", "TakeSnapshot"}},
      {wire::USER, of_users},
      {wire::WORKER, {"Locate", "Renew", "Leave", "Clone"}},
      {wire::DISPATCHER,
       {"Locate", "Renew", "Leave", "GetStandings", "DescribeJob", "ReadInputs", "Claim", "Release",
        "Commit"}},
      {wire::MONITOR,
       {"Locate", "Renew", "Leave", "SubmitJob", "ListWorkers", "Lead", "Enrol", "Fence",
        "MakeGrants"}},
      {wire::DATAPOOL, {"Locate", "Renew", "Leave", "AuthoriseTransfer", "RecordUpload"}}};
  expected[wire::OWNER].insert(of_users.begin(), of_users.end());

  RealLedger ledger;
  const auto& bodies = *wire::Message::descriptor()->FindOneofByName("body");
  for (const auto& [role, requests] : expected) {
    const Link sender = ledger.connect(role, "sender");
    std::set<std::string> let_through;
    for (int field = 0; field < bodies.field_count(); ++field) {
      wire::Message request;
      wire::Message::GetReflection()->MutableMessage(&request, bodies.field(field));
      const std::string refusal = ledger.ask(sender, request).failure().message();
      if (refusal == not_allowed(sender.peer, request).what()) continue;
      let_through.insert(bodies.field(field)->message_type()->name());
    }
    INFO(role_name(role));
    CHECK(let_through == requests);
  }
}

TEST_CASE_METHOD(Scene, "a blob goes with its last name, and not before") {
  const Blob shared = upload(alice.peer, "shared");
  call<wire::Done>(alice, naming("one", shared));
  call<wire::Done>(bob, naming("two", upload(bob.peer, "shared")));
  call<wire::Done>(alice, removal("one"));
  CHECK(has(shared));
  const Blob successor = upload(bob.peer, "successor");
  call<wire::Done>(bob, naming("two", successor));
  CHECK_FALSE(has(shared));
  CHECK(has(successor));
}

TEST_CASE_METHOD(Scene, "an upload is kept until it is referred to, or has been abandoned") {
  call<wire::Done>(alice, naming("old", upload(alice.peer, "content")));
  const Blob blob = upload(bob.peer, "content");
  call<wire::Done>(alice, removal("old"));
  pass(71h);
  CHECK(has(blob));
  restart();
  pass(2h);
  CHECK_FALSE(has(blob));
}

TEST_CASE_METHOD(Scene, "a removed job's outputs go, reported or not, through any restarts") {
  const std::uint64_t job = submit();
  const Blob reported = upload(worker, "reported", access_to(job));
  const Blob unreported = upload(worker, "unreported", access_to(job));
  REQUIRE(
      call<wire::Committed>(dispatcher, large_result_of(epoch, job, reported)).refused().empty());
  wire::RemoveJob request;
  request.set_job(job);
  call<wire::Done>(alice, request);
  REQUIRE(has(unreported));
  for (int step = 0; step < 6; ++step) {
    restart();
    advance();
  }
  CHECK_FALSE(has(reported));
  CHECK_FALSE(has(unreported));
}

TEST_CASE_METHOD(Scene, "a snapshot's name is no path") {
  wire::TakeSnapshot request;
  request.set_name(GENERATE("", "..", "../blobs"));
  CHECK(is_refused(ask(connect(wire::OWNER, "owner"), wrap(request)), ErrorCode::invalid));
}

TEST_CASE_METHOD(Scene, "no epoch, ticket or grant outlives a restore, and job ids leap") {
  const std::uint64_t job = submit();
  const std::uint64_t open_job = submit(true);
  wire::Claim claim;
  claim.set_epoch(epoch);
  *claim.mutable_tasks() = job_tasks(JobId{job}, {{0, 3}});
  REQUIRE(from_wire(call<wire::Grant>(dispatcher, claim).tasks()).size() == 3);
  wire::Syn put = access_to(job);
  put.set_put(true);
  REQUIRE(ask_transfer(worker, put).has_syn_ack());

  CHECK((restore(1h).cancelled == std::vector{JobId{open_job}}));
  CHECK(is_refused(ask(dispatcher, wrap(result_of(epoch, job, 0, ""))), ErrorCode::stale));
  CHECK(is_refused(ask_transfer(worker, put), ErrorCode::denied));
  const auto leadership = call<wire::Leadership>(monitor, wire::Lead());
  REQUIRE(leadership.jobs_size() == 1);
  CHECK(leadership.jobs(0).ungranted() == 4);
  CHECK(submit() > open_job + 3'600'000);
}

TEST_CASE_METHOD(Scene, "a cursor from before a restore is refused, even once results reach it") {
  const std::uint64_t job = submit();
  call<wire::Committed>(dispatcher, result_of(epoch, job, 0, "backed up"));
  restore(1s);
  CHECK_THROWS_WITH(outputs(alice, job, 2), Contains("restored from a backup"));
  epoch = enrol(lead()).epoch();
  call<wire::Committed>(dispatcher, result_of(epoch, job, 3, "second"));
  call<wire::Committed>(dispatcher, result_of(epoch, job, 1, "third"));
  CHECK_THROWS_WITH(outputs(alice, job, 2), Contains("restored from a backup"));
  CHECK(outputs(alice, job, 1) == Outputs{"second", "third"});
  CHECK(outputs(alice, job, 2) == Outputs{"third"});
}

}  // namespace
}  // namespace p2hp::datapool

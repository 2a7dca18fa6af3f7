// Which jobs, tasks and files a member may reach with the messages that its role may send.

#include <catch2/catch.hpp>

#include "fdtp/control/pool.pb.h"
#include "fdtp/identity/signatures.hpp"
#include "fdtp/schema/job_spec.hpp"
#include "tests/end_to_end/security/scene.hpp"
#include "tests/unit/fdtp/outcome.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;
using Field = google::protobuf::FieldDescriptor;

struct Users : Scene {
  Blob look_up(const Actor& who, const transfer::Access& access, const std::string& name) const {
    return transfer::DataChannel(dial_data(who), transfer::Side::client).look_up(access, name);
  }

  static wire::PutName naming(const std::string& name, const Blob& blob) {
    wire::PutName request;
    request.set_name(name);
    *request.mutable_listing()->add_files()->mutable_blob() = to_wire(blob);
    return request;
  }

  Actor ada = enrol(wire::USER, "ada");
  Actor bob = enrol(wire::USER, "bob");
  Blob adas = Blob::of("Ada's data");
};

TEST_CASE_METHOD(Users, "the data channel serves a job's files only to its user and the owner") {
  dial(ada, wire::DATAPOOL).call<wire::Done>(naming("table", put(ada, "a table")));
  wire::JobSpec spec = job(ada, "true", 1, "Ada's data");
  spec.add_may_get("table");
  const transfer::Access of_job{submit(ada, spec)};
  CHECK(get(ada, adas) == "Ada's data");
  CHECK(get(ada, adas, of_job) == "Ada's data");

  for (int number = wire::Role_MIN; number <= wire::Role_MAX; ++number) {
    const auto role = static_cast<wire::Role>(number);
    INFO(role_name(role));
    const Actor who = actor_as(role);
    const std::string with_job = role == wire::OWNER  ? "ok"
                                 : role == wire::USER ? "not_found"
                                                      : "denied";
    CHECK_THAT(outcome_of([&] { put(who, "their own"); }),
               StartsWith(is_user(role) ? "ok" : "denied"));
    CHECK_THAT(outcome_of([&] { get(who, adas); }), StartsWith("denied"));
    CHECK_THAT(outcome_of([&] { look_up(who, {}, "table"); }),
               StartsWith("denied") || StartsWith("not_found"));
    CHECK_THAT(outcome_of([&] { get(who, adas, of_job); }), StartsWith(with_job));
    CHECK_THAT(outcome_of([&] { put(who, "planted", of_job); }), StartsWith(with_job));
    if (role != wire::OWNER)
      CHECK_THAT(outcome_of([&] { look_up(who, of_job, "table"); }), StartsWith(with_job));
  }
}

TEST_CASE_METHOD(Users, "a worker reads only the data of jobs that it was given") {
  const Blob bobs = Blob::of("Bob's data");
  const Blob unshared = put(ada, "not for workers");
  dial(ada, wire::DATAPOOL).call<wire::Done>(naming("private", unshared));
  wire::JobSpec first = job(ada, "true", 1, "Ada's data");
  wire::JobSpec second = job(bob, "true", 1, "Bob's data");
  first.mutable_needs()->add_tags("a");
  second.mutable_needs()->add_tags("b");
  wire::CancelJob cancel;
  cancel.set_job(submit(ada, first));
  submit(bob, second);
  const Actor worker = enrol(wire::WORKER, "one");
  const Posting own = post(worker, "a");
  const Actor neighbour = enrol(wire::WORKER, "two");
  const Posting other = post(neighbour, "b");
  CHECK(get(worker, adas, own.access()) == "Ada's data");
  CHECK(get(neighbour, bobs, other.access()) == "Bob's data");

  const auto getting = [&](const Blob& blob, const transfer::Access& access) {
    return outcome_of([&] { get(worker, blob, access); });
  };
  CHECK_THAT(getting(bobs, own.access()), StartsWith("denied"));
  CHECK_THAT(getting(unshared, own.access()), StartsWith("denied"));
  CHECK_THAT(outcome_of([&] { look_up(worker, own.access(), "private"); }), StartsWith("denied"));
  CHECK_THAT(getting(bobs, {other.access().job, own.access().ticket}), StartsWith("denied"));
  CHECK_THAT(getting(bobs, other.access()), StartsWith("denied"));
  CHECK_THAT(outcome_of([&] { put(worker, "planted", other.access()); }), StartsWith("denied"));

  dial(ada, wire::DATAPOOL).call<wire::JobStatus>(cancel);
  CHECK_THAT(getting(adas, own.access()), StartsWith("denied"));
}

TEST_CASE_METHOD(Users, "a worker answers only for its own tasks") {
  const std::uint64_t id = submit(ada, job(ada, "true", 1000, "Ada's data"));
  const Posting honest = post(enrol(wire::WORKER, "honest"));
  const Actor forger = enrol(wire::WORKER, "forger");
  Posting forging = post(forger);
  const TaskIndex task = honest.first_task();

  wire::Attach claim;
  wire::Attach::Holding& holding = *claim.add_holdings();
  holding.set_job(id);
  holding.set_ticket(forging.access().ticket);
  *holding.mutable_tasks() = to_wire(RangeSet{{task, task + 1}});
  SECTION("by just reporting") {}
  SECTION("by claiming them with its own warrant") {
    *holding.add_warrants() = forging.assignment.warrant();
    forging.line = attach(forger, claim);
  }
  SECTION("by claiming them with that warrant changed") {
    *holding.add_warrants() = forging.assignment.warrant();
    *holding.mutable_warrants(0)->mutable_tasks() = holding.tasks();
    forging.line = attach(forger, claim);
  }
  SECTION("by claiming them with the other's ticket and warrant") {
    holding.set_ticket(honest.access().ticket);
    *holding.add_warrants() = honest.assignment.warrant();
    forging.line = attach(forger, claim);
  }
  forging.line->send(report_of(id, task, "forged"));
  forging.line->send(wrap(wire::Done()));  // the link's end shows that the report has been read
  forging.line->ending();

  honest.line->send(report_of(id, task, "honest"));
  CHECK(result(ada, id, task).output() == "honest");
}

/// Every kind of request that has a field `job`, for that job.
std::vector<wire::Message> requests_about(std::uint64_t job) {
  const auto* bodies = wire::Message::descriptor()->FindOneofByName("body");
  std::vector<wire::Message> requests(1);
  *requests[0].mutable_read_inputs()->mutable_tasks() = job_tasks(JobId{job}, {{0, 1}});
  for (int i = 0; i < bodies->field_count(); ++i) {
    const Field* const field = bodies->field(i)->message_type()->FindFieldByName("job");
    if (field == nullptr) continue;
    wire::Message& request = requests.emplace_back();
    auto* const body = wire::Message::GetReflection()->MutableMessage(&request, bodies->field(i));
    body->GetReflection()->SetUInt64(body, field, job);
    if (request.has_retry_job()) request.mutable_retry_job()->set_key("key");
  }
  return requests;
}

TEST_CASE_METHOD(Users, "a user can neither see nor touch another's job") {
  pool.join("worker", "pc");
  const std::uint64_t id = submit(ada, job(ada, "cat data; sleep 600", 1, "Ada's data"));
  Line ada_to_monitor = dial(ada, wire::MONITOR);
  wire::Peek peek;
  peek.set_job(id);
  REQUIRE(eventually(
      [&] { return ada_to_monitor.call<wire::Peeked>(peek).output() == "Ada's data"; }, 2min));
  wire::Explain explain;
  explain.set_job(id);
  REQUIRE(
      eventually([&] { return !ada_to_monitor.call<wire::Explanation>(explain).tasks().empty(); }));

  Line datapool = dial(bob, wire::DATAPOOL);
  Line monitor = dial(bob, wire::MONITOR);
  for (wire::Message& request : requests_about(id)) {
    INFO(request.ShortDebugString());
    request = on_behalf_of(ada.peer, request);
    CHECK_THAT(outcome(datapool.ask(request)), StartsWith("not_found") || Contains("may not send"));
    const wire::Message answer = monitor.ask(request);
    if (!request.has_peek() && !request.has_explain())
      CHECK_THAT(outcome(answer), StartsWith("denied"));
    CHECK(answer.peeked().ByteSizeLong() + answer.explanation().ByteSizeLong() == 0);
  }
  CHECK(datapool.call<wire::JobList>(wire::ListJobs()).jobs().empty());
  const auto job_on_worker = [](Line& line) {
    const auto tasks =
        line.call<wire::WorkerList>(wire::ListWorkers()).workers(0).heartbeat().tasks();
    return tasks.empty() ? std::nullopt : std::optional(tasks[0].job());
  };
  CHECK(job_on_worker(ada_to_monitor) == id);
  CHECK_FALSE(job_on_worker(monitor));
  CHECK_THAT(datapool.call<control::CreditList>(control::GetCredit()).DebugString(),
             !Contains("ada"));

  wire::JobSpec step = job(bob, "true", 1, "Bob's data");
  const std::uint64_t own = submit(bob, step);
  step.set_previous(id);
  CHECK_THAT(outcome_of([&] { submit(bob, step); }), StartsWith("not_found"));
  step.set_previous(own);
  step.add_feeds()->set_job(id);
  CHECK_THAT(outcome_of([&] { submit(bob, step); }), Contains("is not an earlier step"));

  const wire::Message posing = on_behalf_of(ada.peer, wrap(submission_of(job(bob, "true", 1, ""))));
  CHECK(unwrap<wire::JobStatus>(monitor.ask(posing)).owner() == "bob");

  const auto left = dial(ada, wire::DATAPOOL).call<wire::JobList>(wire::ListJobs());
  REQUIRE(left.jobs_size() == 1);
  CHECK(left.jobs(0).state() == wire::JobStatus::CLOSED);
  CHECK(left.jobs(0).next() == 0);
}

TEST_CASE_METHOD(Users, "knowing a name or a digest gives no right to another's data") {
  dial(ada, wire::DATAPOOL).call<wire::Done>(naming("table", put(ada, "Ada's data")));
  Line datapool = dial(bob, wire::DATAPOOL);
  wire::GetName get_name;
  get_name.set_name("table");
  wire::RemoveName remove_name;
  remove_name.set_name("table");
  remove_name.set_key("key");
  CHECK(datapool.call<wire::NameList>(wire::ListNames()).names().empty());
  CHECK_THAT(outcome(datapool.ask(wrap(get_name))), StartsWith("not_found"));
  CHECK_THAT(outcome(datapool.ask(wrap(remove_name))), StartsWith("not_found"));

  const auto absent = Contains("is not in the Datapool");
  CHECK_THAT(outcome(datapool.ask(wrap(naming("loot", adas)))), absent);
  wire::JobSpec spec = job(bob, "cat data", 1, "Bob's data");
  wire::JobSpec listed = spec;
  *spec.mutable_files(0)->mutable_blob() = to_wire(adas);
  CHECK_THAT(outcome_of([&] { submit(bob, spec); }), absent);
  listed.clear_array();
  listed.set_listed(true);
  wire::AddTasks tasks;
  tasks.set_job(submit(bob, listed));
  *tasks.add_tasks()->mutable_large_input() = to_wire(adas);
  CHECK_THAT(outcome(datapool.ask(wrap(tasks))), absent);

  // Offering the file shows neither that the Datapool has it, nor opens it.
  const transfer::Outgoing wrong{adas, std::string_view("0123456789")};
  transfer::DataChannel channel(dial_data(bob), transfer::Side::client);
  CHECK_THAT(outcome_of([&] { channel.put({}, {&wrong, 1}); }), StartsWith("corrupt"));
  CHECK_THAT(outcome_of([&] { get(bob, adas); }), StartsWith("denied"));

  datapool.call<wire::Done>(naming("table", put(bob, "Bob's table")));
  CHECK(from_wire(dial(ada, wire::DATAPOOL).call<wire::Listing>(get_name).files(0).blob()) == adas);
  CHECK(get(ada, adas) == "Ada's data");
}

TEST_CASE_METHOD(Users, "a worker runs only jobs as a user of its pool signed them") {
  const wire::JobSpec plain = job(ada, "cat data", 1, "Ada's data");
  const auto signed_by = [&](const Identity& signer) {
    wire::JobSpec spec = plain;
    sign_job(spec, "ada", signer);
    return spec;
  };
  std::vector<std::pair<wire::JobSpec, std::string>> wrong = {
      {signed_by(ada.identity), "changed after it was signed"},
      {signed_by(ada.identity), "changed after it was signed"},
      {signed_by(issue_identity(make_authority(), ada.peer)), "not from this pool's authority"},
      {signed_by(enrol(wire::WORKER, "signer").identity), "signed by the worker"},
      {signed_by(bob.identity), "signed by the user"},
      {plain, "not signed"}};
  wrong[0].first.set_command(2, "echo changed");
  *wrong[1].first.mutable_files(0)->mutable_blob() = to_wire(put(ada, "other bytes"));

  // An honest monitor lets none of them through, so the test plays another.
  Line datapool = dial(enrol(wire::MONITOR, "crooked"), wire::DATAPOOL);
  Line monitor = dial(ada, wire::MONITOR);
  pool.join("worker", "pc");
  for (const auto& [spec, reason] : wrong) {
    INFO(reason);
    const wire::Message request = wrap(submission_of(spec));
    if (spec.has_signature()) CHECK_THAT(outcome(monitor.ask(request)), Contains(reason));
    wire::Explain explain;
    explain.set_job(unwrap<wire::JobStatus>(datapool.ask(on_behalf_of(ada.peer, request))).id());
    CHECK(eventually([&, &words = reason] {
      return contains(monitor.call<wire::Explanation>(explain).SerializeAsString(), words);
    }));
  }
  CHECK(result(ada, submit(ada, plain), 0).output() == "Ada's data");
  const std::uint64_t by_monitor = monitor.call<wire::JobStatus>(submission_of(plain)).id();
  CHECK(result(ada, by_monitor, 0).output() == "Ada's data");
  const auto all = dial(ada, wire::DATAPOOL).call<wire::JobList>(wire::ListJobs());
  CHECK(std::ranges::count(all.jobs(), 0U, tasks_finished) == std::ssize(wrong));
}

TEST_CASE_METHOD(Users, "a checkpoint brings only the files that its job has declared") {
  const std::string path = GENERATE("state", "data");
  wire::JobSpec spec = job(ada, "cat data; cat state || true", 1, "signed ");
  spec.add_checkpoints("state");
  const std::uint64_t id = submit(ada, spec);
  const Actor earlier = enrol(wire::WORKER, "earlier");
  Posting posting = post(earlier);
  wire::Report report;
  wire::JobResults& news = *report.add_finished();
  news.set_job(id);
  wire::File& file = *news.add_checkpoints()->add_files();
  file.set_path(path);
  *file.mutable_blob() = to_wire(put(earlier, "saved", posting.access()));
  posting.line->send(wrap(report));
  posting.line->send(wrap(wire::Done()));  // the link's end shows that the report has been read
  posting.line->ending();

  pool.join("worker", "pc");
  CHECK(result(ada, id, 0).output() == (path == "state" ? "signed saved" : "signed "));
}

TEST_CASE_METHOD(Users, "a task's own file cannot stand in for a signed one") {
  wire::JobSpec spec = job(ada, "cat data", 1, "Ada's data");
  spec.clear_array();
  spec.set_listed(true);
  wire::AddTasks tasks;
  tasks.set_job(submit(ada, spec));
  for (const char* content : {"Ada's data", "other bytes"}) {
    wire::Task& task = *tasks.add_tasks();
    task.set_index(tasks.tasks_size() - 1);
    *task.add_files() = spec.files(0);
    *task.mutable_files(0)->mutable_blob() = to_wire(put(ada, content));
  }
  dial(ada, wire::DATAPOOL).call<wire::Done>(tasks);
  pool.join("worker", "pc");
  CHECK(result(ada, tasks.job(), 0).output() == "Ada's data");
  CHECK_THAT(result(ada, tasks.job(), 1).failure(), Contains("differs from the job's"));
}

}  // namespace
}  // namespace p2hp::test

// Which kinds of message each role may send to each server.

#include <catch2/catch.hpp>

#include <future>
#include <map>
#include <set>

#include "fdtp/schema/groups.pb.h"
#include "tests/end_to_end/security/scene.hpp"

namespace p2hp::test {
namespace {

using Catch::StartsWith;
using Field = google::protobuf::FieldDescriptor;
using Kinds = std::set<std::string>;

Kinds operator|(Kinds some, const Kinds& others) {
  some.insert(others.begin(), others.end());
  return some;
}

/// Sends the message, and then one that nobody takes, since some get no answer.
bool is_taken(Line& line, const Field* kind, std::uint64_t call, bool may_follow_up) {
  const std::string name = kind->message_type()->name();
  const std::string out_of_place = "a " + name + " message was not expected";
  wire::Message message;
  message.set_call(call);
  wire::Message::GetReflection()->MutableMessage(&message, kind);
  if (message.has_failure()) {
    if (call == 0) return false;                           // that is how anyone hangs up
    message.mutable_failure()->set_message(out_of_place);  // its own words are the refusal
  }
  line.send(message);
  if (may_follow_up)
    line.send(message.has_done() ? wrap(wire::Retried(), 8) : wrap(wire::Done(), 8));
  const wire::Message answer = line.await([](const wire::Message& any) { return any.call() != 0; });
  const std::string& text = answer.failure().message();
  return !text.ends_with(" may not send " + name) && text != out_of_place;
}

/// Every kind in the schema that is not refused, as a call or as a notice, each on a new link.
Kinds kinds_taken(const std::function<bool(const Field*, std::uint64_t call)>& try_out) {
  const auto* bodies = wire::Message::descriptor()->FindOneofByName("body");
  Kinds taken;
  for (int i = 0; i < bodies->field_count(); ++i) {
    const Field* const kind = bodies->field(i);
    if (try_out(kind, 0) || try_out(kind, 7)) taken.insert(kind->message_type()->name());
  }
  return taken;
}

struct Cast : Scene {
  Kinds kinds_from(wire::Role role, wire::Role server) {
    const Actor usual = actor_as(role);
    return kinds_taken([&](const Field* kind, std::uint64_t call) {
      Line line = dial(kind->name() == "leave" ? actor_as(role) : usual, server);
      return is_taken(line, kind, call, role != wire::STRANGER);
    });
  }

  void check_kinds(wire::Role server, std::map<wire::Role, Kinds> allowed) {
    std::map<wire::Role, std::future<Kinds>> taken;
    for (int number = wire::Role_MIN; number <= wire::Role_MAX; ++number) {
      const auto role = static_cast<wire::Role>(number);
      if (role == wire::STRANGER && server != wire::DATAPOOL) {
        CHECK_THAT(dial(stranger, server).ending(), StartsWith("it refused our certificate"));
      } else {
        taken[role] = std::async(std::launch::async, &Cast::kinds_from, this, role, server);
      }
    }
    for (auto& [role, kinds] : taken) {
      INFO("from a " << role_name(role) << " to the " << role_name(server));
      CHECK(kinds.get() == allowed[role]);
    }
  }
};

TEST_CASE_METHOD(Cast, "the Datapool takes from each role only its own kinds of message") {
  const Kinds any = {"Locate", "Renew", "Leave"};
  const Kinds user = any | Kinds{"AddTasks", "GetJob",    "ListJobs",   "GetSpec",     "CancelJob",
                                 "RetryJob", "RemoveJob", "ReadInputs", "ReadResults", "FindResult",
                                 "PutName",  "GetName",   "RemoveName", "ListNames"};
  check_kinds(wire::DATAPOOL, {{wire::STRANGER, {"Join"}},
                               {wire::OWNER, user | Kinds{"Invite", "Revoke", "TakeSnapshot"}},
                               {wire::USER, user},
                               {wire::WORKER, any | Kinds{"Clone"}},
                               {wire::DISPATCHER, any | Kinds{"DescribeJob", "ReadInputs", "Claim",
                                                              "Release", "Commit", "GetStandings"}},
                               {wire::MONITOR, any | Kinds{"Lead", "Enrol", "Fence", "MakeGrants",
                                                           "ListWorkers", "SubmitJob"}},
                               {wire::DATAPOOL, any | Kinds{"AuthoriseTransfer", "RecordUpload"}}});
}

TEST_CASE_METHOD(Cast, "only a monitor may grant a process group") {
  for (const wire::Role role :
       {wire::OWNER, wire::USER, wire::WORKER, wire::DISPATCHER, wire::MONITOR}) {
    const std::string answer =
        outcome(dial(actor_as(role), wire::DATAPOOL).ask(wrap(wire::GrantGroup())));
    INFO(answer);
    CHECK(contains(answer, "may not send") == (role != wire::MONITOR));
  }
}

TEST_CASE_METHOD(Cast, "a monitor takes from each role only its own kinds of message") {
  const Kinds user = {"SubmitJob", "ListWorkers", "GetCapacity", "Explain", "Peek"};
  check_kinds(wire::MONITOR, {{wire::OWNER, user},
                              {wire::USER, user},
                              {wire::WORKER, {"Place"}},
                              {wire::DISPATCHER, {"Register"}}});

  const Actor dispatcher = actor_as(wire::DISPATCHER);
  CHECK(kinds_taken([&](const Field* kind, std::uint64_t call) {
          Line line = dial(dispatcher, wire::MONITOR);
          register_on(line);
          return is_taken(line, kind, call, true);
        }) == Kinds{"Register", "Capacity", "WorkerList", "Explanation", "Peeked", "Enclosed"});
}

TEST_CASE_METHOD(Cast, "a dispatcher takes only a worker's kinds of message") {
  check_kinds(wire::DISPATCHER, {{wire::WORKER, {"Attach"}}});

  const Actor worker = actor_as(wire::WORKER);
  CHECK(kinds_taken([&](const Field* kind, std::uint64_t call) {
          return is_taken(*attach(worker), kind, call, true);
        }) == Kinds{"WorkerHeartbeat", "Report", "Peeked"});
}

}  // namespace
}  // namespace p2hp::test

#include <catch2/catch.hpp>

#include "tests/unit/datapool/life.hpp"

#include "fdtp/control/access.pb.h"
#include "fdtp/control/nodes.pb.h"
#include "fdtp/control/pool.pb.h"

namespace p2hp::datapool {
namespace {

using Catch::Contains;
using Names = std::vector<std::string>;

Names names_in(const Texts& texts) {
  return {texts.begin(), texts.end()};
}

struct Volunteers : Life {
  std::string invite(const std::string& terms) {
    auto request = parsed<wire::Invite>("role: WORKER lifetime_seconds: 3600 " + terms);
    request.set_secret(random_secret());
    call<wire::Directory>(owner, request);
    return request.secret();
  }

  void join(const std::string& secret, const std::string& name, const std::string& volunteer = "") {
    wire::Join request;
    request.set_secret(secret);
    request.set_name(name);
    request.set_volunteer(volunteer);
    request.set_public_key(public_key_of(make_key()));
    call<wire::Joined>(connect(wire::STRANGER, ""), request);
  }

  std::string clone(const std::string& original) {
    wire::Clone request;
    request.set_name(original);
    request.set_public_key(public_key_of(make_key()));
    return call<wire::Joined>(connect(wire::WORKER, original), request).member().name();
  }

  wire::Standing standing(const std::string& name) {
    wire::GetStandings request;
    request.add_workers(name);
    return call<wire::Standings>(dispatcher, request).workers(0);
  }

  /// A second's task, whose output is its first author's name.
  void finish_by(std::uint64_t job, TaskIndex index, const Names& authors) {
    auto batch = parsed<wire::JobResults>("results { micros: 1000000 } authors { results: 1 }");
    batch.mutable_results(0)->set_index(index);
    batch.mutable_results(0)->set_output(authors[0]);
    batch.mutable_authors(0)->mutable_workers()->Add(authors.begin(), authors.end());
    commit(job, batch);
  }

  void catch_lying(const std::string& name) {
    wire::Commit request;
    request.set_epoch(epoch);
    request.add_liars(name);
    call<wire::Committed>(dispatcher, request);
  }

  std::map<std::string, std::uint64_t> core_seconds(const Link& asker) {
    const auto list = call<control::CreditList>(asker, control::GetCredit());
    std::map<std::string, std::uint64_t> seconds;
    for (const control::Credit& credit : list.credits())
      seconds[credit.name()] = std::uint64_t(credit.core_seconds());
    return seconds;
  }

  const Link owner = connect(wire::OWNER, "owner");
};

TEST_CASE_METHOD(Volunteers,
                 "an invitation decides a worker's trust and volunteer, and a clone's") {
  join(invite("uses: 1"), "single", "dana");
  join(invite(R"(uses: 5 volunteer: "lab")"), "open", "dana");
  join(invite("uses: 5 trusted: true"), "rack");
  CHECK(standing("single").volunteer() == "dana");
  CHECK(standing("single").trust() == wire::INVITED);
  CHECK(standing("rack").volunteer() == "rack");
  CHECK(standing("rack").trust() == wire::TRUSTED);
  CHECK(standing("server").trust() == wire::TRUSTED);
  CHECK(clone("open") == "open-2");
  CHECK(standing("open-2").volunteer() == "lab");
  CHECK(standing("open-2").trust() == wire::OPEN);
  CHECK(standing(clone("rack")).volunteer() == "rack");
  CHECK_THROWS_WITH(clone("server"), Contains("cannot be copied"));
}

TEST_CASE_METHOD(Volunteers,
                 "the ledger, and no worker, says whether a result is from the trusted") {
  join(invite(R"(uses: 1 volunteer: "alice")"), "namesake");  // before there is such a user
  auto user = parsed<wire::Invite>("role: USER lifetime_seconds: 3600 uses: 1");
  user.set_secret(random_secret());
  call<wire::Directory>(owner, user);
  join(user.secret(), "alice");
  join(invite(R"(uses: 1 volunteer: "alice")"), "hers");
  join(invite(R"(uses: 1 volunteer: "owner")"), "his");
  join(invite("uses: 1"), "pretender", "alice");
  join(invite("uses: 1 trusted: true"), "rack");

  const std::uint64_t job = submit("array { count: 20 step: 1 }");
  TaskIndex next = 0;
  const auto is_believed = [&](const Names& authors) {
    auto batch = parsed<wire::JobResults>("results { from_trusted: true } authors { results: 1 }");
    batch.mutable_results(0)->set_index(next);
    batch.mutable_authors(0)->mutable_workers()->Add(authors.begin(), authors.end());
    commit(job, batch);
    return result(job, next++).value().from_trusted();
  };
  for (const char* name : {"server", "rack", "hers"}) CHECK(is_believed({name}));
  for (const char* name : {"namesake", "his", "pretender", "unknown"})
    CHECK_FALSE(is_believed({name}));
  CHECK(is_believed({"hers", "rack"}));
  CHECK_FALSE(is_believed({"pretender", "rack"}));
  CHECK_FALSE(is_believed({}));
}

TEST_CASE_METHOD(Volunteers, "a member's clones are revoked with it, but stay when it leaves") {
  for (const char* name : {"a", "b"}) join(invite("uses: 1"), name);
  clone(clone("a"));
  clone("b");
  CHECK(names_in(call<wire::Revoked>(owner, parsed<wire::Revoke>(R"(name: "a")")).names()) ==
        Names{"a", "a-2", "a-2-2"});
  call<wire::Done>(connect(wire::WORKER, "b"), wire::Leave());
  CHECK(names_in(call<wire::Directory>(owner, wire::Locate()).revoked()) ==
        Names{"a", "a-2", "a-2-2", "b"});
  CHECK_THROWS_WITH(clone("a-2"), Contains("revoked"));
}

TEST_CASE_METHOD(Volunteers,
                 "temporary workers are forgotten once their certificates have expired") {
  const std::string secret = invite("uses: 10");
  const auto visit = [&] {
    auto request = parsed<wire::Join>(R"(name: "node" volunteer: "cluster" temporary: true)");
    request.set_secret(secret);
    request.set_public_key(public_key_of(make_key()));
    return call<wire::Joined>(connect(wire::STRANGER, ""), request).member().name();
  };
  const auto members = [&] {
    return call<control::MemberList>(owner, control::GetMembers()).members_size();
  };
  const std::string left = visit();
  const std::string killed = visit();
  const std::string renewing = visit();
  const std::uint64_t job = Scene::submit();
  grant(job, 4);
  finish_by(job, 0, {left});
  finish_by(job, 1, {killed});
  call<wire::Done>(connect(wire::WORKER, left), wire::Leave());

  pass(std::chrono::days(2));
  CHECK(names_in(call<wire::Directory>(owner, wire::Locate()).revoked()) == Names{left});
  wire::Renew renewal;
  renewal.set_public_key(public_key_of(make_key()));
  call<wire::Joined>(connect(wire::WORKER, renewing), renewal);
  CHECK(members() == 3);

  pass(std::chrono::days(2));
  CHECK(call<wire::Directory>(owner, wire::Locate()).revoked().empty());
  CHECK(members() == 1);
  CHECK(standing(renewing).temporary());
  CHECK(core_seconds(owner).at("cluster") == 2);
}

TEST_CASE_METHOD(Volunteers, "PCs of one name are numbered in turn, past names that are taken") {
  const std::string secret = invite("uses: 100");
  join(secret, "debian-5");
  join(secret, "debian");
  for (int copy = 2; copy <= 4; ++copy) join(secret, "debian");
  for (int copy = 6; copy <= 40; ++copy) CHECK(clone("debian") == "debian-" + std::to_string(copy));
}

TEST_CASE_METHOD(Volunteers, "an invitation is revoked alone or with those who used it") {
  const std::string secret = invite("uses: 5");
  join(secret, "pc");
  clone("pc");
  const control::Invitation listed =
      call<control::InvitationList>(owner, control::GetInvitations()).invitations(0);
  CHECK(names_in(listed.members()) == Names{"pc", "pc-2"});
  const auto revoked = [&] {
    return names_in(call<wire::Directory>(owner, wire::Locate()).revoked());
  };
  control::RevokeInvitations request;
  request.add_match()->set_id(listed.id());
  call<control::InvitationList>(owner, request);
  CHECK(revoked().empty());
  CHECK_THROWS_WITH(join(secret, "late"), Contains("has been revoked"));
  pass(std::chrono::days(200));
  request.set_with_members(true);
  call<control::InvitationList>(owner, request);
  CHECK(revoked() == Names{"pc", "pc-2"});
}

TEST_CASE_METHOD(Volunteers, "no pattern revokes the member that is the pool's only site") {
  join(invite("uses: 1"), "attic");
  name_site("attic");
  control::RevokeMembers request;
  request.add_match()->set_name("att*");
  CHECK_THROWS_WITH(call<control::MemberList>(owner, request), Contains("the pool's own server"));
  CHECK(call<wire::Directory>(owner, wire::Locate()).revoked().empty());
}

TEST_CASE_METHOD(Volunteers, "joining again does not end an exclusion") {
  const std::string open = invite("uses: 9");
  join(open, "pc", "mal");
  join(open, "lone");
  for (const char* name : {"pc", "lone"}) catch_lying(name);
  call<wire::Done>(connect(wire::WORKER, "lone"), wire::Leave());
  join(open, "other", "mal");
  join(open, "lone");
  join(open, "pc", "ann");
  CHECK(standing("other").excluded());
  CHECK(standing("lone-2").excluded());
  CHECK_FALSE(standing("pc-2").excluded());
}

TEST_CASE_METHOD(Volunteers, "only accepted work earns credit, once, and it survives a restart") {
  for (const char* name : {"a1", "a2"}) join(invite("uses: 1"), name, "ann");
  join(invite("uses: 1"), "ben");
  const std::uint64_t job = submit("array { count: 9 step: 1 } needs { cores: 2 }");
  finish_by(job, 0, {"a1"});
  finish_by(job, 0, {"ben"});
  finish_by(job, 1, {"a2", "ben"});
  finish(
      job,
      R"(results { index: 2 failure: "bad" micros: 9000000 } authors { results: 1 workers: "ben" })");
  restart();
  using Seconds = std::map<std::string, std::uint64_t>;
  CHECK(core_seconds(owner) == Seconds{{"ann", 4}, {"ben", 2}, {"alice", 6}});
  CHECK(core_seconds(bob) == Seconds{{"ann", 4}, {"ben", 2}});
  CHECK(core_seconds(connect(wire::WORKER, "a2")) == Seconds{{"ann", 4}});
  CHECK(standing("a1").agreed() == 0);
  CHECK(standing("ben").agreed() == 1);
}

TEST_CASE_METHOD(Volunteers,
                 "a liar's unchecked results are redone, and those delivered are told of") {
  const std::string open = invite("uses: 5");
  for (const char* name : {"liar", "honest"}) join(open, name);
  const std::uint64_t job = submit("array { count: 4 step: 1 }");
  finish_by(job, 0, {"liar"});
  finish_by(job, 1, {"honest", "liar"});
  CHECK(outputs(alice, job) == Outputs{"liar", "honest"});
  finish_by(job, 2, {"liar"});
  finish_by(job, 3, {"honest"});
  REQUIRE(has_succeeded(status(job)));

  catch_lying("liar");
  catch_lying("server");
  CHECK(status(job).redone() == 2);
  CHECK(status(job).redone_after_delivery() == 1);
  CHECK(core_seconds(owner)["liar"] == 1);
  CHECK(names_in(call<wire::Directory>(bob, wire::Locate()).excluded()) == Names{"liar"});
  CHECK(call<wire::Directory>(bob, wire::Locate()).doubted_jobs().empty());
  CHECK(call<wire::Directory>(alice, wire::Locate()).doubted_jobs_size() == 1);
  CHECK_THROWS_WITH(clone("liar"), Contains("excluded"));
  CHECK(grant(job, 9) == RangeSet{{0, 1}, {2, 3}});

  finish_by(job, 0, {"liar"});
  CHECK_FALSE(result(job, 0));
  for (const TaskIndex task : {0, 2}) finish_by(job, task, {"honest"});
  CHECK(result(job, 0)->replaces());
  CHECK(has_succeeded(status(job)));
  CHECK(outputs(alice, job) == Outputs{"", "honest", "", "honest", "honest", "honest"});
  CHECK(status(job).in_doubt());
  auto delivery = parsed<wire::ReadResults>("delivers: true");
  delivery.set_job(job);
  call<wire::ResultPage>(alice, delivery);
  CHECK_FALSE(status(job).in_doubt());
  CHECK(call<wire::Directory>(alice, wire::Locate()).doubted_jobs().empty());

  call<control::NodeList>(owner, parsed<control::ReadmitNodes>(R"(match { name: "liar" })"));
  CHECK_FALSE(standing("liar").excluded());
  CHECK(standing("liar").agreed() == 0);
}

TEST_CASE_METHOD(Volunteers, "a restore does not bring back the results of a liar caught since") {
  const std::string open = invite("uses: 5");
  for (const char* name : {"liar", "honest"}) join(open, name);
  const std::uint64_t job = submit("array { count: 2 step: 1 }");
  finish_by(job, 0, {"liar"});
  finish_by(job, 1, {"honest"});
  REQUIRE(has_succeeded(status(job)));

  restore(1h, {.excluded = {"liar"}});
  CHECK(names_in(call<wire::Directory>(owner, wire::Locate()).excluded()) == Names{"liar"});
  CHECK_FALSE(has_ended(status(job)));
  CHECK_FALSE(result(job, 0));
  CHECK(result(job, 1)->output() == "honest");
}

}  // namespace
}  // namespace p2hp::datapool

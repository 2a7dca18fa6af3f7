#include <catch2/catch.hpp>

#include "fdtp/identity/signatures.hpp"
#include "fdtp/identity/validity.hpp"
#include "fdtp/identity/warrants.hpp"
#include "fdtp/messages/gate.hpp"
#include "fdtp/messages/sparse_log.hpp"
#include "tests/unit/fdtp/outcome.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;
using std::chrono::days;

struct SignedJob {
  SignedJob() {
    spec.add_command("./model");
    spec.add_files()->set_path("model");
  }

  std::string verdict(const std::string& owner = "ada") const {
    return outcome_of([&] { verify_job(spec, owner, authority.certificate); });
  }

  void feed() {
    spec.add_files()->set_path("fed");
    spec.set_fed_files(1);
  }

  Identity authority = make_authority();
  Identity ada = issue_identity(authority, {wire::USER, "ada"});
  wire::JobSpec spec;
};

TEST_CASE_METHOD(SignedJob, "a change to any bit of a signed job is refused") {
  sign_job(spec, "ada", ada);
  REQUIRE(verdict() == "ok");
  const wire::Signature signature = spec.signature();
  spec.clear_signature();
  const std::string bytes = spec.SerializeAsString();
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string changed = bytes;
    changed[bit / 8] = static_cast<char>(changed[bit / 8] ^ (1 << bit % 8));
    if (!spec.ParseFromString(changed)) continue;
    *spec.mutable_signature() = signature;
    CHECK(verdict() == "denied: the job was changed after it was signed");
  }
}

TEST_CASE_METHOD(SignedJob, "a signature leaves out the deadline and the files of a feed") {
  spec.mutable_deadline()->set_due(1);
  spec.add_feeds()->set_job(1);
  sign_job(spec, "ada", ada);
  spec.clear_deadline();
  feed();
  CHECK(verdict() == "ok");
  spec.set_fed_files(2);
  CHECK_THAT(verdict(), Contains("changed"));
  spec.set_fed_files(UINT32_MAX);
  CHECK_THAT(verdict(), Contains("files were added"));
}

TEST_CASE_METHOD(SignedJob, "files cannot pass for fed ones in a job without such a feed") {
  if (GENERATE(false, true)) spec.add_feeds()->set_each(true);
  sign_job(spec, "ada", ada);
  feed();
  CHECK_THAT(verdict(), Contains("files were added"));
}

TEST_CASE_METHOD(SignedJob, "only its user or a monitor signs a job, and for that user alone") {
  CHECK(verdict() == "denied: the job is not signed");
  for (const wire::Role role : {wire::WORKER, wire::DISPATCHER, wire::DATAPOOL}) {
    sign_job(spec, "ada", issue_identity(authority, {role, "ada"}));
    CHECK_THAT(verdict(), Contains("was signed by the"));
  }
  sign_job(spec, "ada", issue_identity(authority, {wire::MONITOR, "server"}));
  CHECK(verdict() == "ok");
  CHECK_THAT(verdict("bob"), Contains("signed as one of"));
  spec.mutable_signature()->set_user("bob");
  CHECK_THAT(verdict("bob"), Contains("changed"));
  spec.mutable_signature()->set_certificate("rubbish");
  CHECK_THAT(verdict("bob"), Contains("denied: the job's signature is damaged"));
}

TEST_CASE("tickets and warrants hold only for their job, worker and tasks") {
  const std::string ticket = make_ticket("secret", "pc");
  CHECK(is_ticket_for(ticket, "secret", "pc"));
  CHECK_FALSE(is_ticket_for(ticket, "secret", "pc2"));
  CHECK_FALSE(is_ticket_for(ticket, "other", "pc"));
  CHECK_FALSE(is_ticket_for("", "secret", "pc"));

  google::protobuf::RepeatedPtrField<wire::Warrant> warrants;
  *warrants.Add() = make_warrant("secret", "pc", {{0, 2}});
  *warrants.Add() = make_warrant("secret", "pc2", {{2, 4}});
  *warrants.Add() = make_warrant("other", "pc", {{4, 6}});
  *warrants.Add() = make_warrant("secret", "pc", {{6, 8}});
  *warrants.Add() = make_warrant("secret", "pc", {{8, 10}});
  warrants.Mutable(4)->mutable_tasks()->set_steps(1, 100);
  CHECK((warranted_tasks(warrants, "secret", "pc") == RangeSet{{0, 2}, {6, 8}}));
}

TEST_CASE("renewal is due after 30 days, or when the pool's clock has fallen far behind") {
  const Date issued(1'800'000'000s);
  const std::string certificate = issue_certificate_at(
      issued, make_authority(), {wire::USER, "ada"}, public_key_of(make_key()));
  const auto is_due_after = [&](days age) {
    return renewal_is_due(certificate, (issued + age).time_since_epoch() / 1ms);
  };
  CHECK((issue_date(certificate) == issued));
  CHECK_FALSE(is_due_after(days(29)));
  CHECK(is_due_after(days(30)));
  CHECK_FALSE(is_due_after(days(-100)));
  CHECK(is_due_after(days(-330)));
}

struct Crowd {
  Gate::Verdict arrive(const std::string& origin) {
    last = LinkId{number(last) + 1};
    return gate.admit(now, last, origin);
  }

  /// Says whether the attempt was looked at.
  bool fail_to_join(const std::string& origin) {
    const bool looked_at = arrive(origin).admitted && gate.may_join(now, last);
    gate.left(last);
    return looked_at;
  }

  Gate gate;
  Instant now{1h};
  LinkId last = LinkId::none;
};

TEST_CASE_METHOD(Crowd, "a flood from many origins displaces none of a classroom of 200") {
  for (int pc = 0; pc < 200; ++pc) REQUIRE(arrive("classroom").displaced == LinkId::none);
  const LinkId last_pc = last;
  std::size_t held = 200;
  for (int i = 0; i < 1500; ++i) {
    const Gate::Verdict verdict = arrive(i % 2 == 0 ? "flood" : "deluge");
    held += verdict.displaced == LinkId::none ? 1 : 0;
    REQUIRE((verdict.displaced == LinkId::none || verdict.displaced > last_pc));
  }
  CHECK(held == Gate::most_in_all);
  for (std::uint64_t pc = 1; pc <= 200; ++pc) REQUIRE(gate.may_join(now, LinkId{pc}));
}

TEST_CASE_METHOD(Crowd,
                 "an origin that wastes connections is slowed, unless members come from it") {
  arrive("campus");
  gate.proven(now, last);
  for (int i = 0; i < Gate::connections_per_origin.burst; ++i) {
    REQUIRE((arrive("flood").admitted && arrive("campus").admitted));
  }
  CHECK_FALSE(arrive("flood").admitted);
  CHECK(arrive("campus").admitted);
  now += Gate::connections_per_origin.interval;
  CHECK(arrive("flood").admitted);
  CHECK_FALSE(arrive("flood").admitted);
}

TEST_CASE_METHOD(Crowd, "failed joins are bounded in all, and a newcomer still gets in") {
  int looked_at = 0;
  for (int i = 0; i < 5000; ++i) looked_at += fail_to_join(std::to_string(i % 50)) ? 1 : 0;
  CHECK(looked_at == Gate::joins_in_all.burst);
  for (int pc = 0; pc < 200; ++pc) {
    REQUIRE((arrive("classroom").admitted && gate.may_join(now, last)));
    gate.proven(now, last);
  }
}

TEST_CASE_METHOD(Crowd, "the gate remembers a bounded number of origins, for a bounded time") {
  for (std::size_t i = 0; i < 2 * Gate::most_origins; ++i) fail_to_join(std::to_string(i));
  CHECK(gate.origins() == Gate::most_origins);
  gate.tidy(now + 1h);
  CHECK(gate.origins() == 0);
}

TEST_CASE("a sparse log counts the lines that it leaves out") {
  std::vector<std::string> lines;
  SparseLog log([&](const std::string& line) { lines.push_back(line); });
  for (int i = 0; i < 100; ++i) log.write(Instant(1h), "refused");
  CHECK(lines.size() == 20);
  log.write(Instant(1h + 1min), "refused");
  CHECK(lines.back() == "refused (80 such lines were left out)");
}

}  // namespace
}  // namespace p2hp::test

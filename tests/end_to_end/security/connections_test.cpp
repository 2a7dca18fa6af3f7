#include <google/protobuf/stubs/strutil.h>
#include <sys/socket.h>
#include <catch2/catch.hpp>

#include <list>

#include "fdtp/identity/token.hpp"
#include "fdtp/identity/validity.hpp"
#include "fdtp/messages/gate.hpp"
#include "fdtp/tls/sockets.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"
#include "tests/end_to_end/security/scene.hpp"
#include "tests/unit/fdtp/outcome.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;
using transfer::Frame;

/// A put that has begun, of a file that never ends.
class Upload {
 public:
  explicit Upload(TlsStream stream, const transfer::Access& access = {})
      : pipe_(std::move(stream), transfer::Side::client, {}, nullptr) {
    wire::Syn syn;
    syn.set_put(true);
    syn.set_job(access.job);
    syn.set_ticket(access.ticket);
    *syn.add_blobs() = to_wire(Blob{Digest::of(random_secret()), limits::mebibyte});
    pipe_.send(Frame::syn, syn.SerializeAsString());
    pipe_.machine().set_sender(transfer::Side::client);
    pipe_.receive();
    pipe_.send(Frame::begin);
  }

  bool goes_on() {
    return outcome_of([this] {
             pipe_.send(Frame::data, "x");
             pipe_.flush();
           }) == "ok";
  }

 private:
  transfer::Pipe pipe_;
};

TEST_CASE_METHOD(Scene, "revoking cuts a member's links to every role, silent ones too") {
  const auto address_of = [this](const std::string& role) {
    return Home(pool.join(role, "far-" + role).home()).settings().listen();
  };
  const std::vector<std::pair<wire::Role, std::string>> servers = {
      {wire::DATAPOOL, address},
      {wire::MONITOR, address},
      {wire::DISPATCHER, address},
      {wire::MONITOR, address_of("monitor")},
      {wire::DISPATCHER, address_of("dispatcher")}};
  Line bystander = dial(enrol(wire::USER, "bystander"), wire::MONITOR);

  for (const wire::Role role : {wire::USER, wire::WORKER, wire::DISPATCHER, wire::MONITOR}) {
    const Actor member = enrol(role, role_name(role));
    std::list<Line> lines;
    for (const auto& [server, where] : servers) {
      lines.emplace_back(member.tls->dial(role, {server}, {where}));
    }
    revoke(member.peer.name);
    const auto told = Contains("has revoked the certificate of " + member.peer.name);
    for (Line& line : lines) CHECK_THAT(line.ending(), told);
    for (const auto& [server, where] : servers)
      CHECK_THAT(dial(member, server, where).ending(), told);
    CHECK_THAT(outcome_of([&] { put(member, "more"); }), told);
  }
  CHECK(outcome(bystander.ask(wrap(wire::GetCapacity()))) == "ok");
}

TEST_CASE_METHOD(Scene, "revoking cuts a transfer in its middle") {
  const Actor ada = enrol(wire::USER, "ada");
  const Actor worker = enrol(wire::WORKER, "pc");
  submit(ada, job(ada, "true", 1, "data"));
  const Posting posting = post(worker);
  Upload of_worker(dial_data(worker), posting.access());
  Upload of_user(dial_data(ada));

  revoke("pc");
  CHECK(eventually([&] { return of_user.goes_on() && !of_worker.goes_on(); }));
  CHECK_THAT(posting.line->ending(), Contains("revoked"));
  revoke("ada");
  CHECK(eventually([&] { return !of_user.goes_on(); }));
}

TEST_CASE_METHOD(Scene, "one member cannot take all data channels") {
  const Actor greedy = enrol(wire::USER, "greedy");
  std::list<Upload> held;
  while (outcome_of([&] { held.emplace_back(dial_data(greedy)); }) == "ok") {
    if (held.size() % 16 == 0) std::ranges::for_each(held, &Upload::goes_on);
    REQUIRE(held.size() <= 128);
  }
  CHECK(held.size() == 128);
  CHECK(get(owner, put(owner, "room for others")) == "room for others");
}

TEST_CASE_METHOD(Scene, "half-open connections are bounded, and keep nobody out") {
  allow_many_sockets();
  const fs::path descriptors = "/proc/" + std::to_string(pool.server().node().id()) + "/fd";
  const auto open_files = [&] { return std::distance(fs::directory_iterator(descriptors), {}); };
  const auto before = open_files();
  Line member = dial(owner, wire::DATAPOOL);

  std::vector<Descriptor> flood;
  while (flood.size() < 2 * Gate::most_per_origin) {
    flood.push_back(std::move(start_connections(Address::parse(address)).at(0)));
  }
  const Actor newcomer = enrol(wire::USER, "newcomer");  // accepted after all of them
  CHECK(open_files() - before < std::ptrdiff_t{Gate::most_per_origin} + 20);
  CHECK(outcome(dial(newcomer, wire::DATAPOOL).ask(wrap(wire::ListJobs()))) == "ok");
  CHECK(outcome(member.ask(wrap(wire::ListJobs()))) == "ok");

  CHECK(eventually([&] { return open_files() - before < 20; }));
  const std::size_t lines = count_of(pool.server().node().err(), "half open");
  CHECK(lines > 0);
  CHECK(lines < 25);
}

TEST_CASE_METHOD(Scene, "failed attempts to join are rationed, and a classroom's are not") {
  const int burst = Gate::joins_per_origin.burst;
  const std::string secret = invite(wire::WORKER, 1000);
  const std::string key = make_key();
  for (int pc = 0; pc < burst + 20; ++pc) {
    REQUIRE(outcome(try_to_join(secret, "pc" + std::to_string(pc))) == "ok");
  }

  int looked_at = 0;
  while (!contains(outcome(try_to_join(random_secret(), "guesser", key)), "too many attempts")) {
    REQUIRE(++looked_at < 2 * burst);
  }
  CHECK(looked_at >= burst);
  for (int more = 0; more < 40; ++more) try_to_join(random_secret(), "guesser", key);
  CHECK(count_of(pool.server().node().err(), "attempts to join") < 25);
  CHECK(outcome(dial(owner, wire::DATAPOOL).ask(wrap(wire::ListJobs()))) == "ok");
  CHECK(eventually([&] { return try_to_join(secret, "late").has_joined(); }));
}

TEST_CASE_METHOD(Scene, "a stranger gets one request on a connection") {
  Line line = dial(stranger, wire::DATAPOOL);
  line.ask(wrap(wire::Join()));
  CHECK_THAT(outcome(line.ask(wrap(wire::Join()))), Contains("takes only one request"));
}

/// Gives the home's member a certificate that was issued so long ago.
void age(const Scene& scene, const Installation& member, wire::Role role, std::chrono::days by) {
  const Actor actor = scene.actor_of(member, role);
  const Date date = issue_date(actor.identity.certificate) - by;
  const std::string& key = actor.identity.key;
  Home(member.home())
      .save(role,
            {issue_certificate_at(date, scene.authority, actor.peer, public_key_of(key)), key});
}

TEST_CASE_METHOD(Scene, "a user's commands renew its certificate, also many at once") {
  const Installation& ada = pool.join("user", "ada");
  const auto issued = [&] { return issue_date(Home(ada.home()).identity(wire::USER).certificate); };
  const Date today = issued();
  age(*this, ada, wire::USER, std::chrono::days(29));
  ada.output_of({"jobs"});
  CHECK(issued() == today - std::chrono::days(29));

  age(*this, ada, wire::USER, std::chrono::days(2));
  std::vector<std::unique_ptr<Process>> commands(8);
  for (auto& command : commands) command = ada.start_p2hp({"jobs"});
  for (const auto& command : commands) {
    const Finished finished = command->wait();
    CHECK(finished.status == 0);
    CHECK_THAT(finished.err, !Contains("certificate"));
  }
  CHECK(issued() >= today);
  CHECK(ada.p2hp({"jobs"}).status == 0);
}

TEST_CASE_METHOD(Scene, "R10: an expired certificate is named as such") {
  const Installation& ada = pool.join("user", "ada");
  age(*this, ada, wire::USER, certificate_lifetime + std::chrono::days(1));
  const Finished refused = ada.p2hp({"jobs"});
  CHECK(refused.status != 0);
  CHECK_THAT(refused.err, Contains("certificate has expired") && Contains("new invitation"));
  CHECK(eventually([&] { return contains(pool.server().node().err(), "has expired"); }));

  // The owner, who has the authority's key, is never locked out.
  age(*this, pool.server(), wire::OWNER, 2 * certificate_lifetime);
  CHECK(pool.server().p2hp({"jobs"}).status == 0);
}

TEST_CASE_METHOD(Scene, "a user is told once in each command that delivered results are redone") {
  const Installation& home = pool.join("user", "ada");
  const Actor ada = actor_of(home, wire::USER);
  wire::ReadResults read;
  read.set_job(submit(ada, job(ada, "true", 1, "data")));
  const Actor dispatcher = enrol(wire::DISPATCHER, "judge");
  Line to_monitor = dial(dispatcher, wire::MONITOR);
  wire::Commit commit;
  commit.set_epoch(register_on(to_monitor));
  *commit.mutable_jobs() = report_of(read.job(), 0, "a lie").report().finished();
  wire::Authors& authors = *commit.mutable_jobs(0)->add_authors();
  authors.set_results(1);
  authors.add_workers(enrol(wire::WORKER, "liar").peer.name);
  dial(dispatcher, wire::DATAPOOL).call<wire::Committed>(commit);
  REQUIRE(dial(ada, wire::DATAPOOL).call<wire::ResultPage>(read).results_size() == 1);
  CHECK_THAT(home.p2hp({"workers"}).err, !Contains("lying"));

  commit.clear_jobs();
  commit.add_liars("liar");
  dial(dispatcher, wire::DATAPOOL).call<wire::Committed>(commit);
  const std::string id = std::to_string(read.job());
  for (const char* command : {"workers", "jobs"}) {
    const std::string said = home.p2hp({command}).err;
    CHECK(count_of(said, "caught lying") == 1);
    CHECK(count_of(said, "may be wrong") == 1);
    CHECK_THAT(said, Contains("job " + id));
  }
  CHECK_THAT(pool.server().p2hp({"workers"}).err, !Contains("lying"));
}

TEST_CASE_METHOD(Scene, "a member has only so many links, and that hinders no other") {
  allow_many_sockets();
  const Installation& home = pool.join("user", "ada");
  const Actor ada = actor_of(home, wire::USER);
  std::list<Line> lines;
  while (lines.size() < limits::links_per_member) {
    lines.emplace_back(ada.tls->dial(wire::USER, {wire::DATAPOOL}, {address}));
  }
  lines.back().call<wire::JobList>(wire::ListJobs());
  const Finished refused = home.p2hp({"jobs"});
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, Contains("ada has 1024 connections") && Contains("fewer commands"));
  CHECK(pool.server().p2hp({"jobs"}).status == 0);
  for (int closed = 0; closed < 2; ++closed) lines.pop_back();
  CHECK(eventually([&] { return home.p2hp({"jobs"}).status == 0; }));
}

TEST_CASE_METHOD(Scene, "workers tells of an identity that is online in two domains") {
  const std::string far = Home(pool.join("dispatcher", "far").home()).settings().listen();
  const Actor twins = enrol(wire::WORKER, "twins");
  const auto workers = [&] { return pool.server().output_of({"workers", "--json"}); };
  const auto first = attach(twins);
  CHECK_THAT(workers(), Contains(R"("duplicated": false)"));
  Line second = dial(twins, wire::DISPATCHER, far);
  second.send(wrap(wire::Attach()));
  CHECK(eventually([&] { return contains(workers(), R"("duplicated": true)"); }));
  CHECK_THAT(pool.server().output_of({"workers"}), Contains("two PCs use its identity"));
}

/// As it is, in hex, escaped, and in base64.
Words spellings_of(const std::string& secret) {
  std::string base64;
  google::protobuf::Base64Escape(secret.substr(0, 12), &base64);
  return {secret, to_hex(secret.substr(0, 8)), printable(secret.substr(0, 12)),
          google::protobuf::CEscape(secret.substr(0, 12)), base64};
}

TEST_CASE_METHOD(Scene, "no secret appears in a log or an error") {
  std::string said;
  const std::string token = pool.server().output_of({"invite"});
  Words secrets =
      spellings_of(decode_token(token).secret()) + Words{token.substr(token.size() - 30, 20)};
  Installation& pc = pool.add_home("pc");
  pc.start_node({"join", token, "--name", "pc", "--always", "--slots", "1"});
  const Installation& late = pool.add_home("late");
  for (const std::string& wrong : {token, token.substr(0, token.size() - 2), "x" + token}) {
    const Finished refused = late.p2hp({"join", wrong});
    CHECK(refused.status != 0);
    said += refused.out + refused.err;
  }

  const Actor ada = enrol(wire::USER, "ada");
  result(ada, submit(ada, job(ada, "cat data", 1, "data")), 0);
  wire::JobSpec tagged = job(ada, "true", 1, "data");
  tagged.mutable_needs()->add_tags("played");
  submit(ada, tagged);
  const Actor worker = enrol(wire::WORKER, "played");
  const transfer::Access access = post(worker, "played").access();
  wire::DescribeJob describe;
  describe.set_job(access.job);
  const auto description =
      dial(enrol(wire::DISPATCHER, "reader"), wire::DATAPOOL).call<wire::JobDescription>(describe);
  secrets = secrets + spellings_of(access.ticket) + spellings_of(description.ticket());
  said += outcome_of([&] { get(worker, Blob::of("data"), {access.job + 1, access.ticket}); });
  said += outcome_of([&] { get(worker, Blob::of("data"), {access.job, "wrong"}); });
  revoke("pc");
  CHECK(eventually([&] { return contains(pc.node().err(), "revoked"); }));

  for (const Identity& identity :
       {authority, owner.identity, Home(pc.home()).identity(wire::WORKER)}) {
    secrets.push_back(identity.key.substr(identity.key.find('\n') + 30, 30));
  }
  said +=
      pool.server().node().err() + pc.node().err() + pool.server().output_of({"workers", "--json"});
  CHECK_THAT(said, Contains("a transfer of the worker played failed"));
  for (const std::string& secret : secrets) CHECK_THAT(said, !Contains(secret));
}

}  // namespace
}  // namespace p2hp::test

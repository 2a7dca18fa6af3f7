#include <fcntl.h>
#include <catch2/catch.hpp>

#include "datapool/swarm/piece_file.hpp"
#include "datapool/swarm/receipt.hpp"
#include "datapool/swarm/room.hpp"
#include "datapool/swarm/tracker.hpp"
#include "tests/fixtures/process.hpp"
#include "tests/unit/swarm/crowd.hpp"

namespace p2hp::swarm {
namespace {

using Catch::Contains;
using Fault = Crowd::Fault;
using Names = std::set<std::string>;

constexpr std::uint64_t file_bytes = 200'000'000;
constexpr double seconds_alone = file_bytes / Crowd::line_speed;

double seconds(Duration time) {
  return std::chrono::duration<double>(time).count();
}

TEST_CASE("twenty PCs get a file about as fast as one, for about one copy from the Datapool") {
  const int domains = GENERATE(1, 4);
  Crowd crowd(file_bytes, domains);
  for (int i = 0; i < 20; ++i)
    crowd.add({.domain = std::to_string(i % domains), .start = i * 20ms});
  CHECK(seconds(crowd.run()) < 2 * seconds_alone);
  CHECK(crowd.datapool_sent < 1.2 * file_bytes);
}

TEST_CASE("a PC alone gets one stream from the Datapool") {
  Crowd crowd(file_bytes, 1);
  crowd.add({.shares = GENERATE(true, false)});
  CHECK(seconds(crowd.run()) < 1.5 * seconds_alone);  // each piece is rounded up to whole steps
  CHECK(crowd.datapool_sent == Approx(file_bytes));
}

TEST_CASE("its own domain is asked first, then another, then the Datapool") {
  Crowd crowd(file_bytes / 10, 1);
  const bool has_neighbour = GENERATE(true, false);
  const Crowd::Pc& far = crowd.add({.domain = "b", .is_seed = true});
  const Crowd::Pc& near = crowd.add({.shares = has_neighbour, .is_seed = true});
  crowd.add({.shares = false, .start = 1s});
  crowd.run();
  CHECK((has_neighbour ? near : far).sent == Approx(file_bytes / 10));
  CHECK((has_neighbour ? far : near).sent == 0);
  CHECK(crowd.datapool_sent == 0);
}

TEST_CASE("PCs that nobody can reach leave the Datapool to one that can be reached") {
  Crowd crowd(file_bytes / 4, 1);
  for (int i = 0; i < 5; ++i) crowd.add({.shares = false});
  crowd.add({.start = 100ms});
  CHECK(crowd.run(1min) < 1min);
  CHECK(crowd.datapool_sent < 1.4 * file_bytes / 4);
}

TEST_CASE("nothing waits for a peer whose owner allows little") {
  Crowd crowd(file_bytes, 1);
  const Crowd::Pc& seed = crowd.add({.is_seed = true, .limit = 1'000'000});
  crowd.add({.start = 1s});
  CHECK(seconds(crowd.run()) < 1.7 * seconds_alone);
  CHECK(seed.sent > 0);
}

TEST_CASE("whatever the others do, every sound PC gets the file") {
  constexpr std::uint64_t bytes = 20'000'000;
  for (unsigned seed = 1; seed <= 40; ++seed) {
    std::mt19937 random(seed);
    Crowd crowd(bytes, seed);
    const unsigned pcs = 2 + random() % 14;
    for (unsigned i = 0; i < pcs; ++i) {
      crowd.add({.domain = std::to_string(random() % 3),
                 .shares = random() % 4 != 0,
                 .is_seed = random() % 8 == 0,
                 .start = random() % 100 * 20ms,
                 .fault = random() % 2 == 0 ? Fault::none : Fault(1 + random() % 4),
                 .fault_from = random() % 3000 * 1ms,
                 .limit = random() % 8 == 0 ? 100'000U : 0});
    }
    CAPTURE(seed);
    // What all would take without peers, and the time to find out about those at fault.
    CHECK(seconds(crowd.run(2min)) < pcs * bytes / Crowd::line_speed + 20);
  }
}

TEST_CASE("when peers that have pieces leave, the Datapool sends those pieces once more") {
  Crowd crowd(file_bytes / 4, 1);
  for (int i = 0; i < 12; ++i)
    crowd.add({.fault = i < 4 ? Fault::leaves : Fault::none, .fault_from = 2s});
  CHECK(crowd.run(1min) < 1min);
  CHECK(crowd.datapool_sent < 1.5 * file_bytes / 4);
}

TEST_CASE("pieces cover a blob of any size, and their digests fit a frame") {
  for (const std::uint64_t size :
       {least_shared, least_shared + 1, file_bytes, 3 * limits::gibibyte - 1, most_shared}) {
    const Cutting cutting(Blob{{}, size});
    const Piece last = cutting.count() - 1;
    CHECK(cutting.size_of(last) > 0);
    CHECK(cutting.offset_of(last) + cutting.size_of(last) == size);
    CHECK(cutting.count() * Digest::size < limits::worker_frame);
    CHECK_THROWS_AS(cutting.read(to_wire(RangeSet{{last, last + 2}})), Error);
  }
  for (const std::uint64_t size : {std::uint64_t(0), least_shared - 1, UINT64_MAX})
    CHECK_THROWS_AS(Cutting(Blob{{}, size}), Error);
}

TEST_CASE("only the pieces that were asked for are taken, once and at their size") {
  const Cutting cutting(Blob{{}, least_shared + 3});
  const Piece last = cutting.count() - 1;
  Ask ask;
  *ask.mutable_pieces() = to_wire(RangeSet{{last, last + 1}});
  Receipt receipt(cutting, ask, {{}, [](Piece, std::uint64_t, std::string_view) {}});
  CHECK_THROWS_WITH(receipt.begin(0), Contains("not asked for"));
  receipt.begin(last);
  receipt.append("ab");
  CHECK_THROWS_WITH(receipt.finish(), Contains("wrong size"));
  CHECK_THROWS_WITH(receipt.append("cd"), Contains("wrong size"));
  receipt.append("c");
  receipt.finish();
  CHECK_THROWS_WITH(receipt.begin(last), Contains("not asked for"));
}

TEST_CASE("a file keeps the right pieces of an earlier try, and appears only if all is right") {
  const TemporaryFolder folder;
  const std::string content = test::random_bytes(least_shared + 5, 1);
  const transfer::Incoming place{Blob::of(content), folder / "partial", folder / "whole"};
  const Cutting cutting(place.blob);
  test::write_file(folder / "source", content);
  const std::string digests =
      digest_pieces(open_file(folder / "source", O_RDONLY).get(), cutting, {});
  std::string left = content.substr(0, cutting.offset_of(3) + 7);
  left[cutting.offset_of(1)] ^= 1;
  test::write_file(place.partial, left);

  PieceFile file(place);
  REQUIRE(file.open());
  file.recover(digests, {});
  REQUIRE(file.held() == RangeSet{{0, 1}, {2, 3}});
  file.write(0, 0, "what it has is not written again");
  const bool is_right = GENERATE(true, false);
  for (Piece piece = cutting.count(); piece-- > 0;) {
    std::string bytes = content.substr(cutting.offset_of(piece), cutting.size_of(piece));
    if (!is_right && piece == 5) bytes[9] ^= 1;
    file.write(piece, 0, bytes);
  }
  CHECK(file.settle() == is_right);
  CHECK(fs::exists(place.target) == is_right);
  CHECK_FALSE(file.was_begun());
  if (is_right) CHECK(Blob::of_file(place.target) == place.blob);
}

TEST_CASE("a dispatcher's cache makes room by removing its oldest files") {
  const TemporaryFolder folder;
  const Blob arriving{Digest::of("new"), 400};
  const fs::path begun = "partial/" + arriving.digest.hex() + "-.pieces";
  auto time = fs::file_time_type::clock::now() - 1h;
  for (const fs::path& name : {begun, fs::path("blobs/old"), fs::path("blobs/young")}) {
    test::write_file(folder / name, std::string(400, 'x'));
    fs::last_write_time(folder / name, time += 1min);
  }
  CHECK_FALSE(make_room(folder.path(), {arriving}, 399));
  CHECK(make_room(folder.path(), {arriving}, 1200));
  CHECK(fs::exists(folder / "blobs/old"));
  CHECK(make_room(folder.path(), {arriving}, 1199));
  CHECK_FALSE(fs::exists(folder / "blobs/old"));
  CHECK(fs::exists(folder / "blobs/young"));
  CHECK(fs::exists(folder / begun));
}

const Identity& authority() {
  static const Identity identity = make_authority();
  return identity;
}

const Blob blob{Digest::of("a large file"), least_shared};

TEST_CASE("a pass holds for one member, one blob and a short time") {
  PassChecker checker(authority().certificate);
  const Pass pass = make_pass(authority(), "ann", blob, 1000);
  checker.check(pass, "ann", blob, pass.until());
  CHECK_THROWS_WITH(checker.check(pass, "ann", blob, pass.until() + 1), Contains("expired"));
  const auto refused = Contains("no pass");
  CHECK_THROWS_WITH(checker.check(pass, "bob", blob, 0), refused);
  CHECK_THROWS_WITH(checker.check(pass, "ann", {Digest::of("other"), blob.size}, 0), refused);
  Pass longer = pass;
  longer.set_until(pass.until() + 1);
  CHECK_THROWS_WITH(checker.check(longer, "ann", blob, 0), refused);
  CHECK_THROWS_WITH(checker.check(make_pass(make_authority(), "ann", blob, 0), "ann", blob, 0),
                    refused);
  CHECK_THROWS_WITH(checker.check({}, "ann", blob, 0), refused);
}

/// A tracker, for which the test plays the dispatcher's core, its process and its workers.
struct Domain : Core, Tracker::Host, Outbox {
  Domain() { hear({LinkId{1000}, {wire::DATAPOOL, "server"}}, wrap(wire::Directory())); }

  static Link link_of(int worker) {
    return {LinkId(worker), {wire::WORKER, "pc" + std::to_string(worker)}};
  }

  static wire::Endpoint own() {
    wire::Endpoint endpoint;
    endpoint.set_name("here");
    endpoint.add_addresses("here:1");
    return endpoint;
  }

  void hear(const Link& from, wire::Message message) {
    tracker.on_message(now, from, std::move(message), *this);
    pass({});
  }

  void pass(Duration time) { tracker.advance(now += time, *this); }

  void attach(int worker, bool holds_blob) {
    hear(link_of(worker), wrap(wire::Attach()));
    if (!holds_blob) return;
    Stock stock;
    stock.add_addresses("pc:1");
    stock.add_digests(std::string(blob.digest.bytes()));
    hear(link_of(worker), wrap(stock));
  }

  void seek(int worker, const std::string& pass_of = "") {
    Seek question;
    *question.mutable_pass() =
        make_pass(authority(), pass_of.empty() ? link_of(worker).peer.name : pass_of, blob,
                  (now - Instant(1h)) / 1ms);
    question.set_first(true);
    question.set_job(7);
    named.reset();
    hear(link_of(worker), wrap(question, 1));
  }

  static Names names_in(const Found& found) {
    Names names;
    for (const Contact& contact : found.holders()) names.insert(name_of(contact));
    return names;
  }

  void on_message(Instant, const Link& from, wire::Message&& message, Outbox& out) override {
    if (message.has_report()) return out.close(from.id, std::nullopt);
    if (message.has_enclosed()) throw unexpected(message);
    if (!message.has_attach()) return;
    out.send(from.id, wrap(wire::Attached()));
    wire::Assign assignment;
    assignment.set_job(7);
    assignment.mutable_description();
    out.send(from.id, wrap(assignment));
  }
  void on_link_lost(Instant, LinkId, const Error&, Outbox&) override {}
  Instant advance(Instant, Outbox&) override { return never; }

  void announce(const Digest&, std::string entry) override { announced.push_back(entry); }
  void list(const Digest&) override {}
  bool cache(const Seek&) override { return has_cache; }
  void found(std::uint64_t, Found&&) override {}
  void set_clock(const PoolClock&) override {}

  LinkId dial(wire::Role, const Addresses&) override { return {}; }
  void send(LinkId, wire::Message&& message) override {
    if (holds<Found>(message)) named = names_in(unwrap<Found>(std::move(message)));
  }
  void close(LinkId, const std::optional<Error>&) override {}
  void note(const std::string&) override {}

  Instant now{1h};
  bool has_cache = false;
  std::optional<Names> named;
  std::vector<std::string> announced;
  Tracker tracker{*this, *this, own(), authority().certificate, 1};
};

TEST_CASE("a tracker names those who are there, and only against a pass") {
  Domain domain;
  for (const int worker : {1, 2, 3, 4}) domain.attach(worker, true);
  domain.seek(1);
  CHECK(domain.named == Names{"pc2", "pc3", "pc4"});
  domain.seek(1, "pc2");
  CHECK(domain.named == Names{});
  CHECK_THROWS_AS(domain.seek(5), Error);  // it has not attached

  domain.tracker.on_link_lost(domain.now, LinkId{2}, {ErrorCode::unavailable, ""}, domain);
  domain.hear(Domain::link_of(3), wrap(wire::Report()));  // the dispatcher closes it
  domain.seek(1);
  CHECK(domain.named == Names{"pc4"});

  for (int worker = 10; worker < 500; ++worker) domain.attach(worker, true);
  domain.attach(5, false);
  domain.seek(5);
  const Names first = domain.named.value();
  domain.seek(5);
  CHECK(first.size() == 24);
  CHECK(domain.named != first);
}

TEST_CASE("a tracker keeps its domain's entry in the table, and reads the others'") {
  Domain there;
  there.attach(9, true);
  REQUIRE(there.announced.size() == 1);
  there.tracker.on_announced(there.now, blob.digest, false);
  there.pass(3s);
  CHECK(there.announced.size() == 2);
  there.pass(announcement_lifetime / 2);
  CHECK(there.announced.size() == 3);
  there.hear(Domain::link_of(9), wrap(Stock()));
  there.pass(2s);
  CHECK(there.announced.back().empty());

  auto entry = parse<Found>(there.announced.front());
  const std::string own_stale_entry = entry.SerializeAsString();
  entry.set_domain("there");
  entry.mutable_holders(0)->mutable_member()->set_name("far");
  entry.add_holders()->mutable_member()->set_name("no address");
  Domain here;
  here.attach(1, false);
  here.seek(1);
  CHECK_FALSE(here.named);
  SECTION("which answers") {
    here.tracker.on_listed(blob.digest, {"\xff", own_stale_entry, entry.SerializeAsString()});
    here.pass({});
    CHECK(here.named == Names{"far"});
  }
  SECTION("but does not wait long for it") {
    here.pass(500ms);
    CHECK(here.named == Names{});
  }
}

TEST_CASE("a peer's text that is not UTF-8 is refused, and nothing is written about it") {
  using google::protobuf::SetLogHandler;
  static int lines = 0;
  const auto usual = SetLogHandler(
      [](google::protobuf::LogLevel, const char*, int, const std::string&) { ++lines; });
  const std::string passed_over = "\x32\x01\xff";  // field 6, with one byte
  CHECK_THROWS_WITH(parse<Ask>(passed_over), Contains("malformed"));
  SetLogHandler(usual);
  CHECK(lines == 0);
}

TEST_CASE("the dispatcher's cache is for several workers that no worker of theirs can serve") {
  Domain domain;
  domain.has_cache = true;
  domain.attach(1, false);
  domain.seek(1);
  domain.pass(1s);
  CHECK(domain.named == Names{});
  domain.attach(2, false);
  domain.seek(1);
  CHECK(domain.named == Names{"here"});
  domain.attach(3, true);
  domain.seek(2);
  CHECK(domain.named == Names{"pc3"});
}

}  // namespace
}  // namespace p2hp::swarm

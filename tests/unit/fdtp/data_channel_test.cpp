#include "fdtp/transfer/data_channel.hpp"

#include <malloc.h>
#include <openssl/err.h>

#include <catch2/catch.hpp>

#include <future>
#include <thread>

#include "fdtp/schema/conversions.hpp"
#include "fdtp/values/limits.hpp"
#include "tests/fixtures/process.hpp"
#include "tests/unit/fdtp/loopback.hpp"
#include "tests/unit/fdtp/outcome.hpp"

/// Null without a sanitizer, whose allocator `mallinfo2` does not see.
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace p2hp::transfer {
namespace {

using namespace test;
using Catch::Contains;
using Catch::StartsWith;
using limits::mebibyte;

enum class Direction { put, get };

/// The files of one transfer as both ends see them, and a server that sticks to them.
struct Plan : FileService {
  Plan() { fs::create_directory(folder / "partial"); }

  void add_file(const fs::path& source) {
    const std::string name = std::to_string(outgoing.size());
    const Blob blob = Blob::of_file(source);
    outgoing.push_back({blob, source});
    incoming.push_back({blob, folder / "partial" / name, folder / "target" / name});
  }

  void add(std::size_t size) {
    write_file(source(outgoing.size()), random_bytes(size, outgoing.size()));
    add_file(source(outgoing.size()));
  }

  fs::path source(std::size_t position) const {
    return folder / "source" / std::to_string(position);
  }

  bool has_arrived(std::size_t position) const {
    const Incoming& file = incoming[position];
    return fs::exists(file.target) && Blob::of_file(file.target) == file.blob;
  }

  std::vector<Outgoing> begin_get(const wire::Syn& syn) override {
    on_begin(syn);
    return outgoing;
  }
  Upload begin_put(const wire::Syn& syn) override {
    on_begin(syn);
    return {incoming, skipped};
  }
  void end_put(const wire::Syn&) override { on_end(); }
  void failed(const wire::Syn&, const Error& why) override { server_outcome = describe(why); }

  TemporaryFolder folder;
  std::vector<Outgoing> outgoing;
  std::vector<Incoming> incoming;
  std::vector<std::uint32_t> skipped;
  std::function<void(const wire::Syn&)> on_begin = [](const wire::Syn&) {};
  std::function<void()> on_end = [] {};
  std::string server_outcome = "ok";
};

std::future<void> serve_once(DataChannel& server, Plan& plan) {
  plan.server_outcome = "ok";
  return std::async(std::launch::async, [&] { server.serve_one(plan); });
}

std::string request(DataChannel& client, Direction direction, const Plan& plan) {
  const Access access{7, "ticket"};
  return outcome_of([&] {
    if (direction == Direction::put) return client.put(access, plan.outgoing);
    client.get(access, plan.incoming);
  });
}

struct Channel {
  explicit Channel(Streams streams = connect_over_loopback())
      : client(std::move(streams.client), Side::client),
        server(std::move(streams.server), Side::server) {}

  /// Returns the client's outcome once both ends are done.
  std::string carry(Direction direction, Plan& plan) {
    std::future<void> served = serve_once(server, plan);
    std::string outcome = request(client, direction, plan);
    served.get();
    return outcome;
  }

  void check_ready_for_more() {
    for (const DataChannel* end : {&client, &server}) {
      CHECK(end->state() == State::IDLE);
      REQUIRE(end->is_usable());
    }
    for (const Direction direction : {Direction::put, Direction::get}) {
      Plan plan;
      plan.add(100);
      CHECK(carry(direction, plan) == "ok");
      CHECK(plan.has_arrived(0));
    }
  }

  DataChannel client;
  DataChannel server;
};

std::string syn_for(const Plan& plan, Direction direction, std::uint64_t offset = 0) {
  wire::Syn syn;
  syn.set_put(direction == Direction::put);
  for (const Outgoing& file : plan.outgoing) {
    *syn.add_blobs() = to_wire(file.blob);
    if (!syn.put()) syn.add_offsets(offset);
  }
  return framed("S" + syn.SerializeAsString());
}

/// Plays the sender of the first file, and hangs up after these bytes of it.
void cut_after(std::string_view bytes, Direction direction, Plan& plan) {
  const bool put = direction == Direction::put;
  Streams streams = connect_over_loopback();
  DataChannel receiver(std::move(put ? streams.server : streams.client),
                       put ? Side::server : Side::client);
  auto outcome = std::async(std::launch::async, [&] {
    if (!put) return request(receiver, direction, plan);
    receiver.serve_one(plan);
    return plan.server_outcome;
  });
  {
    TlsStream sender = std::move(put ? streams.client : streams.server);
    sender.write_all(put ? syn_for(plan, direction) : framed("A"), stall_limit, {});
    read_frame(sender);
    sender.write_all(framed("B") + framed("D" + std::string(bytes)), stall_limit, {});
  }
  CHECK_THAT(outcome.get(), StartsWith("unavailable: the transfer was cut off"));
  CHECK_FALSE(receiver.is_usable());
  CHECK_FALSE(fs::exists(plan.incoming[0].target));
}

/// What the server says to a client that writes these bytes. It must then hang up.
std::string complaint_about(const std::string& bytes, Plan& plan) {
  Streams streams = connect_over_loopback();
  const std::jthread serving([&] {
    DataChannel server(std::move(streams.server), Side::server);
    while (server.is_usable()) server.serve_one(plan);
  });
  TlsStream client = std::move(streams.client);
  client.write_all(bytes, stall_limit, {});
  std::string body;
  while (!body.starts_with('X')) body = read_frame(client);
  wire::Failure failure;
  REQUIRE(failure.ParseFromString(body.substr(1)));
  CHECK(outcome_of([&] { read_frame(client); }) == "unavailable: the connection was closed");
  return describe(from_wire(failure));
}

std::size_t heap_in_use() {
  if (__sanitizer_get_current_allocated_bytes != nullptr) {
    return __sanitizer_get_current_allocated_bytes();
  }
  const struct mallinfo2 heap = ::mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

TEST_CASE("one transfer carries many files of any size") {
  const Direction direction = GENERATE(Direction::put, Direction::get);
  Plan plan;
  for (const std::size_t size : {0UL, 1UL, chunk_size - 1, chunk_size, chunk_size + 1, mebibyte}) {
    plan.add(size);
  }
  for (std::size_t i = 0; i < 200; ++i) plan.add(i % 50);
  const std::string in_memory = read_file(plan.source(4));
  plan.outgoing[4].source = std::string_view(in_memory);
  plan.incoming[1].executable = true;
  std::vector<wire::Syn> syns;
  plan.on_begin = [&](const wire::Syn& syn) { syns.push_back(syn); };

  Channel channel;
  REQUIRE(channel.carry(direction, plan) == "ok");
  CHECK(plan.server_outcome == "ok");
  REQUIRE(syns.size() == 1);
  CHECK(syns[0].job() == 7);
  CHECK(syns[0].ticket() == "ticket");
  std::uint64_t total = 0;
  for (std::size_t i = 0; i < plan.incoming.size(); ++i) {
    REQUIRE(plan.has_arrived(i));
    const fs::perms mode = fs::status(plan.incoming[i].target).permissions();
    REQUIRE(((mode & fs::perms::owner_exec) != fs::perms::none) == (i == 1));
    total += plan.incoming[i].blob.size;
  }
  CHECK(channel.client.bytes_moved() == total);
  CHECK(channel.server.bytes_moved() == total);
  CHECK(fs::is_empty(plan.folder / "partial"));
  channel.check_ready_for_more();
}

TEST_CASE("a transfer may hold no file") {
  Plan plan;
  Channel channel;
  CHECK(channel.carry(GENERATE(Direction::put, Direction::get), plan) == "ok");
  channel.check_ready_for_more();
}

TEST_CASE("files that the server has are not sent") {
  Plan plan;
  for (const std::size_t size : {1000, 20, 3000}) plan.add(size);
  plan.skipped = {0, 2};
  Channel channel;
  REQUIRE(channel.carry(Direction::put, plan) == "ok");
  CHECK(channel.client.bytes_moved() == 20);
  CHECK(plan.has_arrived(1));
  CHECK_FALSE(fs::exists(plan.incoming[0].target));
}

TEST_CASE("two files of one transfer may ask for the same partial file") {
  Plan plan;
  plan.add(mebibyte);
  plan.add_file(plan.source(0));
  plan.incoming[1].partial = plan.incoming[0].partial;
  REQUIRE(Channel().carry(Direction::get, plan) == "ok");
  CHECK(plan.has_arrived(0));
  CHECK(plan.has_arrived(1));
}

TEST_CASE("a transfer that was cut resumes where it stopped") {
  const Direction direction = GENERATE(Direction::put, Direction::get);
  const std::size_t size = 2 * mebibyte;
  const std::size_t missing = GENERATE(mebibyte + 7, std::size_t{1}, std::size_t{0});
  Plan plan;
  plan.add(size);
  cut_after(read_file(plan.source(0)).substr(0, size - missing), direction, plan);

  Channel channel;
  REQUIRE(channel.carry(direction, plan) == "ok");
  CHECK(channel.client.bytes_moved() == missing);
  CHECK(plan.has_arrived(0));
  CHECK(fs::is_empty(plan.folder / "partial"));
}

TEST_CASE("a small file that was cut leaves nothing behind") {
  Plan plan;
  plan.add(1000);
  cut_after(read_file(plan.source(0)).substr(0, 500), Direction::put, plan);
  CHECK(fs::is_empty(plan.folder / "partial"));
}

TEST_CASE("poisoned partial files cost one retry, and never become files") {
  const Direction direction = GENERATE(Direction::put, Direction::get);
  Plan plan;
  plan.add(mebibyte);
  plan.add(mebibyte);
  write_file(plan.incoming[0].partial, std::string(1000, '\0'));
  write_file(plan.incoming[1].partial, std::string(mebibyte, '\0'));

  Channel channel;
  CHECK_THAT(channel.carry(direction, plan), StartsWith("unavailable: "));
  CHECK(channel.client.bytes_moved() == mebibyte - 1000);
  CHECK_FALSE(fs::exists(plan.folder / "target"));
  CHECK(channel.carry(direction, plan) == "ok");
  CHECK(channel.client.bytes_moved() == 3 * mebibyte - 1000);
  CHECK(plan.has_arrived(0));
  CHECK(plan.has_arrived(1));
}

TEST_CASE("a partial file that is too long is started again") {
  Plan plan;
  plan.add(mebibyte);
  write_file(plan.incoming[0].partial, std::string(mebibyte + 1, 'x'));
  CHECK(Channel().carry(Direction::get, plan) == "ok");
  CHECK(plan.has_arrived(0));
}

TEST_CASE("after an error at any stage both ends know why, are IDLE, and carry on") {
  const Direction direction = GENERATE(Direction::put, Direction::get);
  // With a long last file the sender meets the ABORT while it sends; with a short one, after END.
  const std::size_t last_size = GENERATE(std::size_t{10}, 6 * mebibyte);
  Plan plan;
  for (const std::size_t size : {std::size_t{10}, chunk_size + 10, last_size}) plan.add(size);
  std::string expected;
  SECTION("the server refuses the SYN") {
    plan.on_begin = [](const wire::Syn&) { throw Error(ErrorCode::denied, "not yours"); };
    expected = "denied: not yours";
  }
  SECTION("the server throws something that is no Error") {
    plan.on_begin = [](const wire::Syn&) { throw std::length_error("too long"); };
    expected = "failed: too long";
  }
  SECTION("the sender cannot open a file") {
    fs::remove(plan.source(1));
    expected = "not_found: cannot open";
  }
  SECTION("the receiver cannot create a file") {
    plan.incoming[1].partial = plan.folder / "missing" / "1";
    expected = "not_found: cannot open";
  }
  SECTION("the sender's file ends early") {
    fs::resize_file(plan.source(1), chunk_size + 5);
    expected = "corrupt: the file for " + plan.outgoing[1].blob.digest.hex() + " has shrunk";
  }
  SECTION("more bytes come than the receiver expects") {
    plan.incoming[1].blob.size = 5;
    expected = "corrupt: the bytes received";
  }
  SECTION("the bytes do not match the digest") {
    write_file(plan.source(1), random_bytes(chunk_size + 10, 99));
    expected = "corrupt: the bytes received for " + plan.outgoing[1].blob.digest.hex();
  }
  SECTION("the receiver cannot move a file into place") {
    plan.incoming[1].target = plan.source(0) / "below-a-file";
    expected = "failed: cannot write";
  }
  Channel channel;
  CHECK_THAT(channel.carry(direction, plan), StartsWith(expected));
  CHECK_THAT(plan.server_outcome, StartsWith(expected));
  CHECK_FALSE(fs::exists(plan.incoming[1].target));
  channel.check_ready_for_more();
}

TEST_CASE("when both ends fail at once, each keeps its own error and both carry on") {
  const Direction direction = GENERATE(Direction::put, Direction::get);
  Plan plan;
  plan.add(10);
  plan.add(10);
  write_file(plan.source(0), "0123456789");
  fs::remove(plan.source(1));
  Channel channel;
  const std::string client_outcome = channel.carry(direction, plan);
  const bool put = direction == Direction::put;
  CHECK_THAT(put ? client_outcome : plan.server_outcome, StartsWith("not_found: "));
  CHECK_THAT(put ? plan.server_outcome : client_outcome, StartsWith("corrupt: "));
  channel.check_ready_for_more();
}

TEST_CASE("a put succeeds only once the server has recorded it") {
  Plan plan;
  plan.add(10);
  Channel channel;
  SECTION("which may fail") {
    plan.on_end = [] { throw Error(ErrorCode::stale, "too late"); };
    CHECK(channel.carry(Direction::put, plan) == "stale: too late");
  }
  SECTION("which may take so long that it sends WAIT") {
    plan.on_end = [] { std::this_thread::sleep_for(heartbeat_interval + 200ms); };
    CHECK(channel.carry(Direction::put, plan) == "ok");
  }
  channel.check_ready_for_more();
}

TEST_CASE("a client that breaks the protocol is told how, and hung up on") {
  Plan plan;
  plan.add(10);
  const std::string put = syn_for(plan, Direction::put);
  const std::string file = framed("B") + framed("D" + read_file(plan.source(0))) + framed("F");
  const auto check = [&](const std::string& bytes, const std::string& complaint) {
    CHECK_THAT(complaint_about(bytes, plan), StartsWith("protocol: ") && Contains(complaint));
  };
  check(framed(""), "an empty frame");
  check(framed("?"), "the frame \"?\" has no place in the state IDLE");
  check(framed("S\xff"), "a malformed frame");
  check("\xff\xff\xff\xff", "a frame of 4294967295 bytes exceeds the limit of 4194304");
  check(framed(std::string(16 * mebibyte, 'S')), "exceeds the limit");
  check(put + framed("Dbytes"), "has no place in the state SYN_SENT");
  check(put + framed("B\x08\x01"), "not asked for");
  check(put + file + file, "not asked for");
  check(put + framed("E"), "before all its files had come");
  check(syn_for(plan, Direction::get, 11), "an offset lies past the end");
  check(framed("S"), "each file needs one offset");
  CHECK_FALSE(fs::exists(plan.incoming[0].target));
  plan.outgoing.resize(limits::files_per_transfer + 1);
  check(syn_for(plan, Direction::put), "too many files");
}

TEST_CASE("a client gives up a server that breaks the protocol") {
  const auto [answer, complaint] = GENERATE(table<std::string, std::string>({
      {"K", "has no place in the state SYN_SENT"},
      {"A", "each file needs one offset"},
      {"A\x08\x0b", "an offset lies past the end"},
      {"A\x10\x01", "skipped that was not offered"},
  }));
  Plan plan;
  plan.add(10);
  Streams streams = connect_over_loopback();
  DataChannel client(std::move(streams.client), Side::client);
  auto outcome =
      std::async(std::launch::async, [&] { return request(client, Direction::put, plan); });
  {
    TlsStream server = std::move(streams.server);
    read_frame(server);
    server.write_all(framed(answer), stall_limit, {});
    CHECK_THAT(read_frame(server), StartsWith("X") && Contains(complaint));
  }
  CHECK_THAT(outcome.get(), StartsWith("protocol: ") && Contains(complaint));
  CHECK_FALSE(client.is_usable());
}

TEST_CASE("an error that the user's program left in OpenSSL does not break a stream") {
  Streams streams = connect_over_loopback();
  ERR_raise(ERR_LIB_USER, 1);
  std::array<char, 16> buffer{};
  CHECK(streams.client.try_read(buffer) == 0);
}

TEST_CASE("a large file streams in constant memory") {
  const Direction direction = GENERATE(Direction::put, Direction::get);
  Plan plan;
  write_file(plan.source(0), "");
  fs::resize_file(plan.source(0), 64 * mebibyte);
  plan.add_file(plan.source(0));
  Channel channel;

  const std::size_t before = heap_in_use();
  std::size_t peak = before;
  auto outcome = std::async(std::launch::async, [&] { return channel.carry(direction, plan); });
  while (outcome.wait_for(1ms) != std::future_status::ready) peak = std::max(peak, heap_in_use());
  CHECK(outcome.get() == "ok");
  CHECK(plan.has_arrived(0));
  CHECK(peak - before >= chunk_size);  // the measure sees the buffers
  CHECK(peak - before < 4 * mebibyte);
}

}  // namespace
}  // namespace p2hp::transfer

// What comes over the message channel, the data channel and a slot's socket.

#include <sys/socket.h>

#include "fdtp/messages/envelope.hpp"
#include "fdtp/slot/protocol.hpp"
#include "fdtp/slot/table_calls.hpp"
#include "fdtp/transfer/data_channel.hpp"
#include "fdtp/values/address.hpp"
#include "fdtp/values/limits.hpp"
#include "tests/fuzz/catalogue.hpp"
#include "tests/fuzz/promises.hpp"
#include "tests/unit/fdtp/loopback.hpp"

namespace p2hp::fuzz {
namespace {

using namespace std::string_literals;
using test::framed;

/// The bodies up to the end or to a frame that is too long.
std::vector<std::string> bodies_in(std::string_view stream, std::size_t piece) {
  std::vector<std::string> bodies;
  FrameReader reader(limits::stranger_frame);
  attempt([&] {
    for (std::size_t start = 0; start < stream.size(); start += piece) {
      reader.feed(stream.substr(start, piece));
      while (const auto body = reader.next()) bodies.emplace_back(*body);
    }
    return true;
  });
  return bodies;
}

/// Takes any file, and gives out one.
class OpenService : public transfer::FileService {
 public:
  std::vector<transfer::Outgoing> begin_get(const wire::Syn& syn) override {
    constexpr std::string_view content = "hello";
    for (const wire::Blob& blob : syn.blobs()) {
      if (from_wire(blob) != Blob::of(content)) throw Error(ErrorCode::not_found, "no such file");
    }
    return std::vector<transfer::Outgoing>(syn.blobs_size(), {Blob::of(content), content});
  }

  Upload begin_put(const wire::Syn& syn) override {
    Upload upload;
    for (const wire::Blob& offered : syn.blobs()) {
      const Blob blob = from_wire(offered);
      upload.files.push_back({blob, folder_ / "partial", folder_ / "whole" / blob.digest.hex()});
    }
    return upload;
  }

  void end_put(const wire::Syn& syn) override {
    for (const wire::Blob& blob : syn.blobs()) {
      all_arrived_ = all_arrived_ && fs::exists(folder_ / "whole" / to_hex(blob.digest()));
    }
  }

  void failed(const wire::Syn&, const Error&) override {}

  void check_files() const {
    expect(all_arrived_, "a put is recorded only with all its files");
    if (!fs::exists(folder_ / "whole")) return;
    for (const fs::path& file : fs::directory_iterator(folder_ / "whole")) {
      expect(Blob::of_file(file).digest.hex() == file.filename(), "a file matches its digest");
    }
  }

 private:
  TemporaryFolder folder_;
  bool all_arrived_ = true;
};

void fuzz_frames(std::string_view input) {
  const std::vector<std::string> bodies = bodies_in(input, input.size());
  expect(bodies == bodies_in(input, 1), "frames do not depend on how the stream is cut");
  for (const std::string& body : bodies) {
    const auto message = attempt([&] { return parse_frame(body); });
    if (!message) continue;
    std::string again;
    append_frame(again, *message);
    expect(again == framed(message->SerializeAsString()), "a message is one frame");
    attempt([&] { return unwrap<wire::Done>(wire::Message(*message)); });
  }
}

void fuzz_slot_protocol(std::string_view input) {
  const auto frame = attempt([&] { return slot::parse(input); });
  if (!frame) return;
  std::string again;
  slot::append(again, *frame);
  expect(again == framed(std::string(input)), "only what append writes is accepted");
}

void fuzz_table_calls(std::string_view input) {
  const auto check = [&](const auto& parsed) {
    if (!parsed) return;
    std::string again;
    table::append(again, *parsed);
    expect(again == framed(std::string(input)), "only what append writes is accepted");
  };
  check(attempt([&] { return table::parse_batch(input); }));
  check(attempt([&] { return table::parse_answers(input); }));
}

void fuzz_ranges(std::string_view input) {
  wire::Ranges ranges;
  if (!ranges.ParseFromString(std::string(input))) return;
  const auto tasks = attempt([&] { return from_wire(ranges); });
  if (!tasks) return;
  expect((*tasks - RangeSet{{0, limits::tasks_per_job}}).empty(), "tasks are within the limit");
  expect(from_wire(to_wire(*tasks)) == *tasks, "ranges survive the wire");
}

void fuzz_address(std::string_view input) {
  const auto address = attempt([&] { return Address::parse(input); });
  if (!address) return;
  const Address again = Address::parse(address->text());
  expect(again.host == address->host && again.port == address->port, "an address survives text");
}

/// The input is all that a client writes, and must fit in a socket's buffer.
void fuzz_data_server(std::string_view input) {
  test::Streams streams = test::connect_over_loopback();
  streams.client.write_all(input, transfer::stall_limit, {});
  ::shutdown(streams.client.socket(), SHUT_WR);
  OpenService service;
  transfer::DataChannel server(std::move(streams.server), transfer::Side::server);
  for (std::size_t transfers = 0; server.is_usable(); ++transfers) {
    expect(server.state() == transfer::State::IDLE, "a usable channel is IDLE between transfers");
    expect(transfers <= input.size(), "the server notices the end of the stream");
    server.serve_one(service);
  }
  service.check_files();
}

std::string syn_frame(bool put, std::initializer_list<Blob> blobs) {
  wire::Syn syn;
  syn.set_put(put);
  for (const Blob& blob : blobs) {
    *syn.add_blobs() = to_wire(blob);
    if (!put) syn.add_offsets(1);
  }
  return framed("S" + syn.SerializeAsString());
}

}  // namespace

std::vector<Target> of_channels() {
  wire::SubmitJob submission;
  submission.mutable_spec()->add_command("echo");
  submission.mutable_spec()->add_array()->set_count(3);
  const wire::Message failure = wrap(to_wire(Error(ErrorCode::denied, "no")));
  const Blob hello = Blob::of("hello");
  const std::string abort = framed("X\x08\x06");
  return {
      {"frames",
       fuzz_frames,
       10'000,
       {{framed(on_behalf_of({wire::USER, "ada"}, wrap(submission, 1)).SerializeAsString()),
         framed(""), framed(failure.SerializeAsString())}}},
      {"slot_protocol",
       fuzz_slot_protocol,
       5000,
       {{"T", "\0\0\0\0\0\0\0\7"s, "input"}, {"E", std::string(8, '\0')}, {"O", "12345678", "F"}}},
      {"table_calls",
       fuzz_table_calls,
       5000,
       {{"12345678", "P12345678\0\0\1k\0\0\0\0\0\2vv"s, "T12345678\0\0\1k\0\0\0\0\0\0"s},
        {"Y12345678\0\0\2vv"s, "M12345678\0\0\0"s}}},
      {"ranges",
       fuzz_ranges,
       5000,
       {{"\x0a\x04\x00\x05\x02\x7f"s, "\x08\x01", "\x08\x00"s},
        {"\x08\x01", "\x08\xff\x9f\x94\xa5\x8d\x1d"},
        {"\x08\x02", "\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"}}},
      {"address",
       fuzz_address,
       10'000,
       {{"pool.test", ":", "7427"}, {"[", "fe80::1", "%eth0", "]", ":", "65535"}}},
      {"data_server",
       fuzz_data_server,
       600,
       {{syn_frame(true, {hello, Blob::of("")}), framed("B"), framed("Dhel"), framed("Dlo"),
         framed("F"), framed("B\x08\x01"), framed("F"), framed("E")},
        {syn_frame(true, {{hello.digest, UINT64_MAX}}), framed("B"), framed("Dhello"), abort,
         syn_frame(true, {hello}), framed("B"), framed("Djello"), framed("F"), abort},
        {syn_frame(false, {hello}), framed("W"), framed("K"), syn_frame(false, {Blob()}), abort}}},
  };
}

}  // namespace p2hp::fuzz

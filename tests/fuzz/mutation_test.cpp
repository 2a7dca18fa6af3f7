#include <catch2/catch.hpp>

#include <random>

#include "fdtp/identity/token.hpp"
#include "fdtp/messages/envelope.hpp"
#include "fdtp/values/text.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/unit/fdtp/loopback.hpp"

namespace p2hp::fuzz {
namespace {

using namespace std::string_literals;
using test::framed;

/// An input in its natural pieces, such as frames or words, so that mutants often stay well-formed.
using Pieces = std::vector<std::string>;

class Mutator {
 public:
  /// Catch2's `--rng-seed` gives other mutants.
  explicit Mutator(std::vector<Pieces> samples)
      : samples_(std::move(samples)), random_(Catch::rngSeed()) {}

  std::string next() {
    Pieces pieces = any_of(samples_);
    for (std::size_t count = below(4); count > 0; --count) rearrange(pieces);
    std::string bytes;
    for (const std::string& piece : pieces) bytes += piece;
    for (std::size_t count = below(2) * below(5); count > 0; --count) damage(bytes);
    return bytes;
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }

  template <typename Item>
  const Item& any_of(const std::vector<Item>& items) {
    return items[below(items.size())];
  }

  void rearrange(Pieces& pieces) {
    const std::string& other = any_of(any_of(samples_));
    std::string& piece = pieces[below(pieces.size())];
    const std::size_t choice = below(3);
    piece = choice == 0 ? "" : choice == 1 ? other : piece + other;
  }

  void damage(std::string& bytes) {
    const std::size_t at = below(bytes.size() + 1);
    const std::size_t choice = below(8);
    if (choice == 0) return bytes.resize(at);
    const std::size_t removed = below(2);
    const auto letter = static_cast<char>(choice < 5 ? ' ' + below(95) : below(256));
    bytes.replace(at, removed, choice == 1 ? 0 : 1, letter);
  }

  std::vector<Pieces> samples_;
  std::mt19937 random_;
};

void run(void (*target)(std::string_view), int rounds, std::vector<Pieces> samples) {
  Mutator mutator(std::move(samples));
  for (int round = 0; round < rounds; ++round) {
    const std::string mutant = mutator.next();
    // Of the exact size, so that AddressSanitizer sees a read past the end.
    const std::vector<char> input(mutant.begin(), mutant.end());
    INFO(printable(mutant));
    REQUIRE_NOTHROW(target({input.data(), input.size()}));
  }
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

TEST_CASE("frames of the message channel") {
  wire::SubmitJob submission;
  submission.mutable_spec()->add_command("echo");
  submission.mutable_spec()->add_array()->set_count(3);
  const wire::Message failure = wrap(to_wire(Error(ErrorCode::denied, "no")));
  run(fuzz_frames, 10'000,
      {{framed(on_behalf_of({wire::USER, "ada"}, wrap(submission, 1)).SerializeAsString()),
        framed(""), framed(failure.SerializeAsString())}});
}

TEST_CASE("the slot protocol") {
  run(fuzz_slot_protocol, 5000,
      {{"T", "\0\0\0\0\0\0\0\7"s, "input"}, {"E", std::string(8, '\0')}, {"O", "12345678", "F"}});
}

TEST_CASE("invitations") {
  wire::Token token;
  token.add_addresses("pool.test:7427");
  token.set_secret("0123456789abcdef");
  run(fuzz_token, 5000, {{"p2hp1_", "\n", encode_token(token).substr(6), " "}, {"p2hp1_", "="}});
}

TEST_CASE("ranges") {
  run(fuzz_ranges, 5000,
      {{"\x0a\x04\x00\x05\x02\x7f"s, "\x08\x01", "\x08\x00"s},
       {"\x08\x01", "\x08\xff\x9f\x94\xa5\x8d\x1d"},
       {"\x08\x02", "\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"}});
}

TEST_CASE("addresses") {
  run(fuzz_address, 10'000,
      {{"pool.test", ":", "7427"}, {"[", "fe80::1", "%eth0", "]", ":", "65535"}});
}

TEST_CASE("arrays") {
  run(fuzz_array, 10'000,
      {{"0", "-", "100", ":", "5", ",", " ", "7"},
       {"-9223372036854775808", "-", "9223372036854775807", ":", "18446744073709551615"}});
}

TEST_CASE("sweeps") {
  run(fuzz_sweep, 10'000,
      {{"rate", "=", "0.1", ",", "01", "-", "12", ":", "5", ",", "a\\,b", ",", " ", "1..3"},
       {"n=", "-9223372036854775808", "-", "9223372036854775807", ":", "18446744073709551615"}});
}

TEST_CASE("deadlines") {
  run(fuzz_deadline, 10'000,
      {{"2027", "-", "03", "-", "28", "T", "02", ":", "30", ":", "59", ".5", "+", "01:00"},
       {"24", ":", "00", " ", "Z"},
       {"1", "h", "30", "m"}});
}

TEST_CASE("text") {
  run(fuzz_text, 10'000,
      {{"\xef\xbb\xbf", "one", "\r", "\n", "é", "\n", "\r"},
       {"\xff\xfe", "a\0"s, "\r\0"s, "\n\0"s, "\x3d\xd8", "\x01\xde"},
       {"\xfe\xff", "\0a"s, "\0\n"s}});
}

TEST_CASE("JobFiles with steps and tables") {
  run(fuzz_job_file, 20'000,
      {{"command = ['{}', '{n}']\n", "sweep", "=", "{", "'é'", "=", "[", "0.10", ",", "1_0", ",",
        "true", "]", ",", "n = '1-3'", "}\n", "by = 07:00:00\n", "hard = true\n"},
       {"command = ['a']\n", "[[step]]\n", "name = 'a'\n", "output = 'out/'\n", "[[step]]\n",
        "each_from = 'a'\n", "[[step]]\n", "input_from = ['a']\n", "[step.env]\n", "A = -1e3\n"},
       {"command = ['a']\n", "subtasks = 5\n", "may_put = 'a/'\n", "split_fasta = 'q:1'\n",
        "memory = '1G'\n", "checkpoint = './s'\n", "priority = -3\n"}});
}

TEST_CASE("FASTA") {
  run(fuzz_fasta, 10'000,
      {{";", "\n", ">", "a>b", "\r\n", "ACGT", "\n", " ", "\n", "\xef\xbb\xbf", ">", "c", "\n",
        "G"}});
}

TEST_CASE("JobFiles") {
  run(fuzz_job_file, 30'000,
      {{"command", " = ", "[", "\"", "a\\n", "\"", ",", "'", "{}", "'", "]", "\r\n", "retries", "=",
        "2", "\n", "array = '1-9:2'", "#", "é"},
       {"\xef\xbb\xbf", "name", "=", "\"\"\"", "\\\n", "x", "\"\"\"", "\n", "input", "=", "'''",
        "y", "'''"},
       {"[[", "a",        ".",  "b",      "]]",  "\n",   "c",   "=",    "{",   "d=",   "1979-05-27",
        "T",  "07:32:00", ".5", "+01:00", ",e=", "0x1f", ",f=", "-1e9", ",g=", "true", "}"}});
}

TEST_CASE("the data channel's server") {
  const Blob hello = Blob::of("hello");
  const std::string abort = framed("X\x08\x06");
  run(fuzz_data_server, 600,
      {{syn_frame(true, {hello, Blob::of("")}), framed("B"), framed("Dhel"), framed("Dlo"),
        framed("F"), framed("B\x08\x01"), framed("F"), framed("E")},
       {syn_frame(true, {{hello.digest, UINT64_MAX}}), framed("B"), framed("Dhello"), abort,
        syn_frame(true, {hello}), framed("B"), framed("Djello"), framed("F"), abort},
       {syn_frame(false, {hello}), framed("W"), framed("K"), syn_frame(false, {Blob()}), abort}});
}

}  // namespace
}  // namespace p2hp::fuzz

#include "apps/clustalw/sequences/fasta.hpp"

#include <catch2/catch.hpp>
#include <p2hp/error.hpp>

#include <set>

#include "tests/unit/clustalw/random_sequences.hpp"

namespace p2hp::clustalw::test {
namespace {

using namespace std::string_literals;

std::string refusal_of(const std::string& text) {
  try {
    parse_fasta(text, "in.fa");
  } catch (const Error& error) {
    CHECK(error.exit_status() == 2);
    return error.what();
  }
  return "accepted";
}

TEST_CASE("files as people save them read like the clean file") {
  const std::string text =
      GENERATE(">one\nMKVLA\n>two\nMK-W\n", ">one\nMKVLA\n>two\nMK-W",
               "\xEF\xBB\xBF>one\nMKVLA\n\xEF\xBB\xBF>two\nMK-W\n",
               ">one\r\nMKV\r\nLA\r\n>two\r\nMK-W\r\n", ">one\rMKV\rLA\r>two\rMK-W\r",
               ">one\r\nMKV\rLA\n>two\rMK-W\n", "\n \n>one\n\nMKVLA\n\t\n>two\nMK-W\n\n",
               "; notes\n# more > notes\n>one\n;about one\nMKV\n#again\nLA\n>two\nMK-W\n! end\n",
               "My proteins\n>one first protein\nmkvla*\n > two\n 1 mk-w 4\n");
  CAPTURE(text);
  const std::vector<Sequence> sequences = parse_fasta(text, "in.fa");
  REQUIRE(sequences.size() == 2);
  CHECK(sequences[0].name == "one");
  CHECK(sequences[0].letters == letters_of("MKVLA"));
  CHECK(sequences[1].name == "two");
  CHECK(sequences[1].letters == letters_of("MK-W"));
}

TEST_CASE("names may differ in case alone, or have a semicolon where PIR has one") {
  const auto sequences = parse_fasta(">s1;size=3\nAC\n>S1;size=3\nAC\n", "in.fa");
  CHECK(sequences[0].name == "s1_size=3");
  CHECK(sequences[1].name == "S1_size=3");
}

TEST_CASE("a refusal names the file, the line and the cause") {
  const auto [text, start] = GENERATE(table<std::string, std::string>({
      {"", "in.fa:1: the file is empty"},
      {"\n# nothing\n", "in.fa:1: no sequences found"},
      {"\n>a\nAC\n", "in.fa:2: \"a\" is the only sequence"},
      {">a\n>b\nAC\n", "in.fa:1: \"a\" has no residues"},
      {">a\r\nAC\r\n>b\r\n12*\r\n", "in.fa:3: \"b\" has no residues"},
      {">a\rAC\r> \rAC\r", "in.fa:3: this record has no name"},
      {">a:1\nAC\n>a,1 other\nAC\n", "in.fa:3: the name \"a_1\" is already used on line 1"},
      {">a\nAC>b\nAC\n", "in.fa:2: there is a > inside \"a\""},
      {"MKVLAAGIVALLLAAGCSSSKEE\n>a\nAC\n>b\nAC\n", "in.fa:1: these residues have no name"},
      {">P1;a\ntitle\nAC*\n>P1;b\ntitle\nAC*\n", "in.fa:1: this is a PIR record"},
      {"\xFF\xFE>\0a\0\n\0"s, "in.fa:1: this is not plain text"},
  }));
  CHECK_THAT(refusal_of(text), Catch::StartsWith(start));
}

TEST_CASE("the limits are allowed, and one more is refused") {
  const std::string longest = ">a\nAC\n>b\n" + std::string(max_sequence_length, 'A') + "\n";
  CHECK(refusal_of(longest) == "accepted");
  CHECK_THAT(refusal_of(longest + "A"), Catch::StartsWith("in.fa:5: \"b\" has more than 500000"));

  std::string most;
  for (std::size_t n = 0; n < max_sequence_count; ++n) most += ">" + std::to_string(n) + "\nA\n";
  CHECK(refusal_of(most) == "accepted");
  CHECK_THAT(refusal_of(most + ">x\nA\n"), Catch::StartsWith("in.fa:40001: more than 20000"));
}

bool keeps_contract(const std::vector<Sequence>& sequences) {
  std::set<std::string> names;
  for (const Sequence& sequence : sequences) {
    if (sequence.name.empty() || !names.insert(sequence.name).second) return false;
    if (sequence.name.find_first_of(" ;,():\r\n") != std::string::npos) return false;
    if (sequence.letters.empty() || std::ranges::max(sequence.letters) > gap) return false;
  }
  return sequences.size() >= 2;
}

TEST_CASE("a mutated file is read within the contract or refused by line") {
  constexpr std::string_view telling_bytes = ">>>\n\n\r\r;# \t-*ab(";
  RandomSequences random(1);
  int accepted = 0;
  int refused = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string text = "\xEF\xBB\xBF; notes\n>a one\nMKV-LA\nwc\n\n>b\r\nACGT*\r\n>ab\rNN\r";
    for (std::size_t changes = 1 + random.below(6); changes > 0; --changes) {
      const std::string bytes = random.below(4) == 0
                                    ? std::string(1, static_cast<char>(random.below(256)))
                                    : random.sequence(telling_bytes, random.below(3));
      const std::size_t place = random.below(text.size() + 1);
      text.replace(place, random.below(4), bytes);
    }
    CAPTURE(text);
    try {
      const std::vector<Sequence> sequences = parse_fasta(text, "in.fa");
      REQUIRE(keeps_contract(sequences));
      ++accepted;
    } catch (const Error& error) {
      REQUIRE_THAT(error.what(), Catch::StartsWith("in.fa:"));
      ++refused;
    }
  }
  CHECK(accepted > 2000);
  CHECK(refused > 2000);
}

}  // namespace
}  // namespace p2hp::clustalw::test

#include "apps/clustalw/command/options.hpp"
#include "apps/clustalw/job/messages.hpp"
#include "apps/clustalw/progressive/profile_kernels.hpp"
#include "apps/clustalw/progressive/progressive.hpp"
#include "apps/clustalw/sequences/fasta.hpp"
#include "apps/clustalw/tree/dnd.hpp"
#include "apps/clustalw/tree/newick.hpp"
#include "tests/fuzz/catalogue.hpp"
#include "tests/fuzz/promises.hpp"

namespace p2hp::fuzz {
namespace {

using namespace std::string_literals;

/// As `attempt`, for a parser whose errors repeat the user's own names as they are.
template <typename Parser>
auto try_to(Parser parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Error&) {
    return std::nullopt;
  }
}

void fuzz_clustalw_fasta(std::string_view input) {
  const auto sequences = try_to([&] { return clustalw::parse_fasta(input, "in.fasta"); });
  if (!sequences) return;
  expect(sequences->size() >= 2, "there is something to align");
  const std::string shared =
      clustalw::encode_sequences(clustalw::SequenceType::protein, *sequences);
  expect(clustalw::decode_sequences(shared).letters.size() == sequences->size(),
         "sequences survive their message");

  // The command reads its own tree back, whatever the names are.
  clustalw::GuideTree star;
  star.branches.resize(sequences->size() + 1);
  for (std::size_t leaf = 0; leaf < sequences->size(); ++leaf)
    star.branches.back().push_back({leaf, 1});
  const std::string text = clustalw::format_dnd(star, *sequences);
  expect(
      clustalw::format_dnd(clustalw::parse_newick(text, *sequences, "in.dnd"), *sequences) == text,
      "names survive their tree");
}

void fuzz_clustalw_tree(std::string_view input) {
  static const auto sequences =
      clustalw::parse_fasta(">a\nMKVW\n>b\nMKW\n>c\nKV\n>C\nW-W\n", "in.fasta");
  const auto tree = try_to([&] { return clustalw::parse_newick(input, sequences, "in.dnd"); });
  if (!tree) return;
  const clustalw::Alignment alignment =
      clustalw::align_progressively(sequences, clustalw::SequenceType::protein, *tree, {},
                                    {&clustalw::profile_kernel_for("baseline"), 1}, [](auto) {});
  expect(alignment.rows.size() == sequences.size() && alignment.order.size() == sequences.size(),
         "any tree aligns every sequence once");
}

void fuzz_clustalw_messages(std::string_view input) {
  attempt([&] { return clustalw::decode_sequences(input); });
  if (const auto range = attempt([&] { return clustalw::decode_range(input); })) {
    expect(clustalw::encode_range(*range) == input, "only what encode writes is a range");
  }
  if (const auto counts = attempt([&] { return clustalw::decode_identities(input); })) {
    expect(clustalw::encode_identities(*counts) == input, "only what encode writes is an output");
  }
}

void fuzz_clustalw_options(std::string_view input) {
  const auto options = try_to([&] { return clustalw::parse_options(parts_of(input)); });
  if (!options) return;
  expect(options->help || !options->input_file.empty(), "there is an input");
  expect(options->pairwise.pairs_per_task != 0U, "a task has pairs");
}

}  // namespace

std::vector<Target> of_clustalw() {
  return {
      {"clustalw_fasta",
       fuzz_clustalw_fasta,
       5000,
       {{">", "a", " b", "\n", "ACGT", "-", "\r\n", ">", "c", "\n", "MKV*", "\n"}}},
      {"clustalw_messages",
       fuzz_clustalw_messages,
       5000,
       {{"\0\0\0\0"s, "\2\0\0\0"s, "\1\0\0\0"s, "\1", "\1\0\0\0"s, "\2"}}},
      {"clustalw_options",
       fuzz_clustalw_options,
       5000,
       {{"-infile", "=", "a.fa", "\n", "-type=", "dna", "\n", "-quiet", "\n", "-newtree=", "t"},
        {"a.fa", "\n", "/gapopen=", "+1.5", "\n", "-maxdiv=", "30", ".5", "\n", "-output=", "ph"}}},
      {"clustalw_tree",
       fuzz_clustalw_tree,
       5000,
       {{"(",  "(",   "a", ":", "0.1", ",", "'b'", ":", "-2e-1", ")", "95",
         ":1", "[x]", ",", "c", ":0",  ",", "\n",  "C", ":9",    ")", ";"},
        {"(", "(", "a", ",", "B", ")", ",", "(", "c", ",", "C", ")", ")", ";"}}},
  };
}

}  // namespace p2hp::fuzz

#include "apps/clustalw/command/console.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <string>

#include "apps/clustalw/command/pair_lines.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::clustalw {
namespace {

std::string printable_but_tabs(std::string_view text) {
  const std::size_t tab = text.find('\t');
  if (tab == std::string_view::npos) return printable(text);
  return printable(text.substr(0, tab)) + '\t' + printable_but_tabs(text.substr(tab + 1));
}

}  // namespace

void Console::print_banner(std::optional<SequenceType> explicit_type) {
  *out_ << "\n\n\n CLUSTAL 2.1 Multiple Sequence Alignments\n\n\n";
  if (!explicit_type) return;
  *out_ << "Sequence type explicitly set to "
        << (explicit_type == SequenceType::dna ? "DNA\n" : "Protein\n");
}

void Console::print_sequences(std::span<const Sequence> sequences, SequenceType type) {
  if (quiet_) return;
  const std::size_t name_width = std::max<std::size_t>(10, longest_name(sequences));

  *out_ << "Sequence format is Pearson\n";
  for (std::size_t index = 0; index < sequences.size(); ++index) {
    std::string name = sequences[index].name;
    name.resize(name_width, ' ');  // fmt would pad by characters, and ClustalW pads by bytes
    // Names come from other people's files, and must not steer the terminal.
    name = printable_but_tabs(name);
    *out_ << fmt::format("Sequence {}: {}{:6} {}\n", index + 1, name,
                         sequences[index].letters.size(), type == SequenceType::dna ? "bp" : "aa");
  }
}

void Console::print_pairwise_start() {
  if (!quiet_) *out_ << "Start of Pairwise alignments\nAligning...\n\n";
  out_->flush();
}

void Console::print_pair_scores(const PairTable<float>& percent_identities) {
  if (quiet_) return;
  print_pair_lines(*out_, percent_identities);
  out_->flush();
}

void Console::print_tree_written(const std::filesystem::path& file) {
  if (!quiet_) *out_ << "Guide tree file created:   [" << file.string() << "]\n";
  out_->flush();
}

void Console::print_alignment_start(std::size_t groups) {
  if (quiet_) return;
  *out_ << fmt::format("\nThere are {} groups\nStart of Multiple Alignment\n\nAligning...\n",
                       groups);
}

void Console::print_group(const GroupReport& group) {
  if (quiet_) return;
  *out_ << (group.score > 0 ? fmt::format("Group {}: Sequences:{:4}      Score:{}\n", group.number,
                                          group.sequences, group.score)
                            : fmt::format("Group {}:{:21}Delayed\n", group.number, ""));
}

void Console::print_score(int score) {
  if (!quiet_) *out_ << fmt::format("Alignment Score {}\n", score) << std::flush;
}

void Console::print_alignment_written(const std::filesystem::path& file, Layout layout,
                                      std::size_t width) {
  if (layout == Layout::fasta) {
    *out_ << fmt::format("firstres = 1 lastres = {}\nFASTA file created!\n", width);
  }
  if (quiet_) return;
  constexpr std::string_view names[] = {"CLUSTAL", "PHYLIP", "Fasta"};
  const std::string what =
      fmt::format("{}-Alignment file created", names[static_cast<int>(layout)]);
  *out_ << fmt::format("\n{:32}[{}]\n", what, file.string());
}

void Console::print_end() {
  *out_ << '\n' << std::flush;
}

}  // namespace p2hp::clustalw

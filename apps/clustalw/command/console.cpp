#include "apps/clustalw/command/console.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <string>

namespace p2hp::clustalw {

void Console::print_banner(std::optional<SequenceType> explicit_type) {
  *out_ << "\n\n\n CLUSTAL 2.1 Multiple Sequence Alignments\n\n\n";
  if (!explicit_type) return;
  *out_ << "Sequence type explicitly set to "
        << (explicit_type == SequenceType::dna ? "DNA\n" : "Protein\n");
}

void Console::print_sequences(std::span<const Sequence> sequences, SequenceType type) {
  if (quiet_) return;
  std::size_t name_width = 10;
  for (const Sequence& sequence : sequences)
    name_width = std::max(name_width, sequence.name.size());

  *out_ << "Sequence format is Pearson\n";
  for (std::size_t index = 0; index < sequences.size(); ++index) {
    std::string name = sequences[index].name;
    name.resize(name_width, ' ');  // fmt would pad by characters, and ClustalW pads by bytes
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
  const std::size_t count = percent_identities.sequences();
  for (std::size_t earlier = 0; earlier < count; ++earlier) {
    fmt::memory_buffer lines;
    for (std::size_t later = earlier + 1; later < count; ++later) {
      fmt::format_to(std::back_inserter(lines), "Sequences ({}:{}) Aligned. Score:  {}\n",
                     earlier + 1, later + 1,
                     static_cast<int>(percent_identities[{earlier, later}]));
    }
    *out_ << std::string_view(lines.data(), lines.size());
  }
  out_->flush();
}

void Console::print_tree_written(const std::filesystem::path& file) {
  if (!quiet_) *out_ << "Guide tree file created:   [" << file.string() << "]\n";
  *out_ << '\n' << std::flush;
}

}  // namespace p2hp::clustalw

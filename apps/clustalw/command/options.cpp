#include "apps/clustalw/command/options.hpp"

#include <fmt/format.h>
#include <p2hp/error.hpp>

#include <cctype>
#include <charconv>

// ClustalW's flags have one dash and any letter case, which is why CLI11 does not parse them.

namespace p2hp::clustalw {
namespace {

[[noreturn]] void refuse(const std::string& message) {
  throw Error(ErrorCode::invalid, message);
}

std::string lower_case(std::string text) {
  for (char& letter : text)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

/// `-name` or `-name=value`.
struct Flag {
  explicit Flag(const std::string& argument) : name(argument.substr(0, argument.find('='))) {
    if (name.size() < argument.size()) value = argument.substr(name.size() + 1);
  }

  std::string required_value(std::string_view example) const {
    if (!value || value->empty()) refuse(fmt::format("{0} needs a value: {0}={1}", name, example));
    return *value;
  }

  void require_no_value() const {
    if (value) refuse(fmt::format("{} takes no value", name));
  }

  std::string name;
  std::optional<std::string> value;
};

SequenceType parse_type(const Flag& flag) {
  const std::string value = flag.required_value("PROTEIN|DNA");
  if (lower_case(value) == "protein") return SequenceType::protein;
  if (lower_case(value) == "dna") return SequenceType::dna;
  refuse(fmt::format("{} must be PROTEIN or DNA, not \"{}\"", flag.name, value));
}

template <typename Count>
Count parse_count(const Flag& flag, Count least) {
  const std::string value = flag.required_value("K");
  Count count = 0;
  const char* end = value.data() + value.size();
  const auto [stop, failure] = std::from_chars(value.data(), end, count);
  if (failure != std::errc() || stop != end || count < least) {
    refuse(
        fmt::format("{} must be a whole number from {} up, not \"{}\"", flag.name, least, value));
  }
  return count;
}

void require_files(const Options& options) {
  if (options.input_file.empty()) refuse("no sequences given; add -infile=FILE, or see --help");
  if (options.tree_file.empty()) {
    refuse("only the guide tree is built so far, not the multiple alignment; add -newtree=FILE");
  }
}

}  // namespace

Options parse_options(std::span<const std::string> arguments) {
  Options options;
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    Flag flag(*argument);
    const std::string name = lower_case(flag.name);
    if (name == "-infile") {
      options.input_file = flag.required_value("FILE");
    } else if (name == "-newtree") {
      options.tree_file = flag.required_value("FILE");
    } else if (name == "-type") {
      options.type = parse_type(flag);
    } else if (name == "-quiet") {
      flag.require_no_value();
      options.quiet = true;
    } else if (name == "--pairs-per-task") {
      if (!flag.value && argument + 1 != arguments.end()) flag.value = *++argument;
      options.pairs_per_task = parse_count<std::size_t>(flag, 1);
    } else if (name == "--check") {
      if (!flag.value && argument + 1 != arguments.end()) flag.value = *++argument;
      options.check = parse_count<unsigned>(flag, 2);
    } else if (name == "--help" || name == "-help") {
      flag.require_no_value();
      options.help = true;
    } else if (name.starts_with('-')) {
      refuse(fmt::format("the flag {} is not supported; --help lists those that are", flag.name));
    } else {
      refuse(
          fmt::format("unexpected argument \"{}\"; give the sequences as -infile=FILE", *argument));
    }
  }
  if (!options.help) require_files(options);
  return options;
}

std::string_view help_text() {
  return R"(Usage: p2hp-clustalw -infile=FILE -newtree=FILE [OPTIONS]

Aligns every pair of sequences on a P2HP pool, and writes the guide tree that
ClustalW 2.1 would. With no pool set up, it starts a private one on this PC.

  -infile=FILE        The sequences, in FASTA format.
  -newtree=FILE       Where to write the guide tree.
  -type=PROTEIN|DNA   The default is guessed from the second sequence.
  -quiet              Print only the banner.
  --pairs-per-task K  How many pairs one subtask aligns. The default suits the
                      lengths of the sequences and the size of the pool.
  --check K           Run each subtask until K volunteers' results match. By
                      default only unknown volunteers are spot-checked.
  --help              Print this text.

Flags may be written in any letter case.
)";
}

}  // namespace p2hp::clustalw

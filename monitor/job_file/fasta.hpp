#pragma once

#include "monitor/job_file/text_reader.hpp"

namespace p2hp::monitor {

/// Gives all the records' text, a little at a time, with the place of the record that it is in.
/// Lines end in LF; blank ones, and comments before the first record, are dropped. Returns how many
/// records there are.
std::uint64_t read_fasta(TextReader reader,
                         const std::function<void(std::uint64_t, std::string_view)>& take);

}  // namespace p2hp::monitor

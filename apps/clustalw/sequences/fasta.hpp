#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "apps/clustalw/sequences/sequence.hpp"

namespace p2hp::clustalw {

/// Reads FASTA with ClustalW's rules for names and letters. Returns at least two sequences, none
/// empty, with distinct names and within the limits; else throws `Error` with "FILE:LINE: ...".
std::vector<Sequence> parse_fasta(std::string_view text, std::string_view file_name);

/// As `parse_fasta`. A missing file is `ErrorCode::not_found`.
std::vector<Sequence> read_fasta(const std::filesystem::path& path);

}  // namespace p2hp::clustalw

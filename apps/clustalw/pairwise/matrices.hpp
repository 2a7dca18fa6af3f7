#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace p2hp::clustalw {

/// A published substitution matrix, in the units that ClustalW 2.1 keeps it in.
struct SubstitutionMatrix {
  std::string_view letters;               ///< Of its rows, and of its columns.
  std::span<const std::int16_t> entries;  ///< Row after row.
};

/// Gonnet's log-odds for proteins at PAM 250, in tenths.
/// Gonnet, Cohen and Benner (1992), Science 256:1443-1445.
extern const SubstitutionMatrix gonnet250;

/// Nucleotides with the IUB ambiguity codes. A few entries are irregular, as they are in ClustalW.
extern const SubstitutionMatrix iub;

}  // namespace p2hp::clustalw

#pragma once

#include <cstddef>
#include <string>

namespace p2hp::cli {

/// Reads to the end. Of input that is longer than the limit it returns enough to tell so, for
/// whoever has the limit to refuse it.
std::string read_up_to(int input, std::size_t limit);

/// Throws if what has been printed cannot be written.
void flush_standard_output();

}  // namespace p2hp::cli

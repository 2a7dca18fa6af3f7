#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace p2hp::cli {

using Row = std::vector<std::string>;

/// Prints aligned columns to standard output. No cell can drive the terminal.
void print_table(std::vector<Row> rows);

}  // namespace p2hp::cli

#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <vector>

namespace p2hp::cli {

using Row = std::vector<std::string>;

/// Prints aligned columns to standard output. No cell can drive the terminal.
void print_table(std::vector<Row> rows);

/// A table with `row_of` each item, or else the line `if_none` on standard error.
void print_list(const auto& items, const Row& heading, const auto& row_of,
                std::string_view if_none) {
  if (items.empty()) return fmt::print(stderr, "{}\n", if_none);
  std::vector<Row> rows = {heading};
  for (const auto& item : items) rows.push_back(row_of(item));
  print_table(std::move(rows));
}

inline std::string or_dash(const std::string& cell) {
  return cell.empty() ? "-" : cell;
}

inline std::string listed(const auto& texts) {
  return or_dash(fmt::to_string(fmt::join(texts, ", ")));
}

}  // namespace p2hp::cli

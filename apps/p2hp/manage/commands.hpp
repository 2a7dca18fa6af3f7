#pragma once

#include <fmt/format.h>

#include "apps/p2hp/command.hpp"
#include "apps/p2hp/commands/connect.hpp"
#include "apps/p2hp/commands/members.hpp"
#include "apps/p2hp/output/table.hpp"
#include "fdtp/control/encodings.hpp"
#include "fdtp/values/text.hpp"

/// The commands of the built-in components. Each sends control messages, and prints their replies.
namespace p2hp::cli {

void add_event_commands(Command& p2hp);
void add_service_commands(Command& p2hp);
void add_site_commands(Command& p2hp);
void add_node_state_commands(Command& p2hp);
void add_group_commands(Command& p2hp);
void add_queue_commands(Command& p2hp);
void add_account_commands(Command& p2hp);

inline std::string or_dash(const std::string& cell) {
  return cell.empty() ? "-" : cell;
}

inline std::string listed(const auto& texts) {
  return or_dash(fmt::to_string(fmt::join(texts, ", ")));
}

/// The reply's objects as a JSON array, or as a table with `row_of` each; none says `if_none`.
int report_objects(const control::Message& reply, const auto& objects, bool json,
                   const Row& heading, const auto& row_of, std::string_view if_none = {}) {
  if (json) {
    fmt::print("{}", control::objects_in_json(reply));
  } else if (objects.empty()) {
    fmt::print(stderr, "{}\n", if_none);
  } else {
    std::vector<Row> rows = {heading};
    for (const auto& object : objects) rows.push_back(row_of(object));
    print_table(std::move(rows));
  }
  return 0;
}

/// Splits "NAME=VALUE".
std::pair<std::string, std::string> name_and_value(const std::string& word,
                                                   std::string_view example);

}  // namespace p2hp::cli

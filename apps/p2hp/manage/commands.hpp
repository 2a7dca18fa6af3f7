#pragma once

#include <fmt/format.h>

#include "apps/p2hp/command.hpp"
#include "apps/p2hp/commands/connect.hpp"
#include "apps/p2hp/commands/members.hpp"
#include "apps/p2hp/output/objects.hpp"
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

/// Splits "NAME=VALUE".
std::pair<std::string, std::string> name_and_value(const std::string& word,
                                                   std::string_view example);

}  // namespace p2hp::cli

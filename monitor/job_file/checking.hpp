#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fdtp/schema/values.pb.h"

/// How users write down the checking of results.
namespace p2hp::monitor {

/// Takes "K", "K/N", "trust" or "none", and throws for anything else.
void parse_check(std::string_view text, wire::Checking& checking);

/// Splits a command at white space outside quotation marks. Throws for what would need a shell.
std::vector<std::string> split_command(std::string_view text);

}  // namespace p2hp::monitor

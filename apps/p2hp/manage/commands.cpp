#include "apps/p2hp/manage/commands.hpp"

#include "apps/p2hp/usage.hpp"

namespace p2hp::cli {

void add_management_commands(Command& p2hp) {
  add_queue_commands(p2hp);
  add_node_state_commands(p2hp);
  add_group_commands(p2hp);
  add_account_commands(p2hp);
  add_event_commands(p2hp);
  add_service_commands(p2hp);
  add_site_commands(p2hp);
}

std::pair<std::string, std::string> name_and_value(const std::string& word,
                                                   std::string_view example) {
  const std::size_t sign = word.find('=');
  if (sign != std::string::npos) return {word.substr(0, sign), word.substr(sign + 1)};
  throw Error(ErrorCode::invalid,
              fmt::format("{} is not NAME=VALUE, such as {}", in_quotes(word), example));
}

}  // namespace p2hp::cli

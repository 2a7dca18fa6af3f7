#include "apps/p2hp/usage.hpp"

namespace p2hp::cli {

void add_replay_command(Command&) {}

}  // namespace p2hp::cli

#include "apps/p2hp/usage.hpp"

namespace p2hp::cli {

void add_program_commands(Command&) {}

}  // namespace p2hp::cli

#include <fmt/format.h>
#include <p2hp/error.hpp>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <span>

#include "apps/p2hp/mpiexec/command.hpp"
#include "apps/p2hp/output/harmless.hpp"
#include "apps/p2hp/posix/streams.hpp"
#include "apps/p2hp/usage.hpp"
#include "worker/os/sandbox.hpp"

namespace {

void add_commands(p2hp::cli::Command& p2hp) {
  add_submit_commands(p2hp);
  add_follow_commands(p2hp);
  add_each_commands(p2hp);
  add_mpiexec_command(p2hp);
  add_replay_command(p2hp);
  add_program_commands(p2hp);
  add_kv_commands(p2hp);
  add_pool_commands(p2hp);
  add_slurm_command(p2hp);
  add_dashboard_command(p2hp);
  add_call_commands(p2hp);
  add_token_commands(p2hp);
  add_management_commands(p2hp);
  add_volunteer_commands(p2hp);
  add_prefs_command(p2hp);
  add_doctor_command(p2hp);
}

/// Takes the arguments, and wipes invitations from the command line that all users can read.
std::vector<std::string> take_arguments(int argc, char** argv) {
  std::vector<std::string> arguments(argv + 1, argv + argc);
  for (char* const argument : std::span(argv + 1, argv + argc)) {
    char* const token = std::strstr(argument, "p2hp1_");
    if (token != nullptr && arguments[0] == "join") std::fill_n(token, std::strlen(token), '*');
  }
  return p2hp::cli::respell_for_mpiexec(argv[0], std::move(arguments));
}

}  // namespace

int main(int argc, char** argv) {
  p2hp::worker::become_launcher_if_asked(argc, argv);
  try {
    const int status = p2hp::cli::Command::run(take_arguments(argc, argv), add_commands);
    p2hp::cli::flush_standard_output();
    return status;
  } catch (const std::exception& failure) {
    fmt::print(stderr, "error: {}\n", p2hp::cli::harmless(failure.what()));
    const auto* error = dynamic_cast<const p2hp::Error*>(&failure);
    return error != nullptr ? error->exit_status() : 1;
  }
}

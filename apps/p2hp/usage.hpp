#pragma once

#include "apps/p2hp/command.hpp"

/// Each declares the commands of one folder. `p2hp --help` lists them as `main` calls these.
namespace p2hp::cli {

void add_submit_commands(Command& p2hp);
void add_follow_commands(Command& p2hp);
void add_each_commands(Command& p2hp);
void add_replay_command(Command& p2hp);
void add_program_commands(Command& p2hp);
void add_kv_commands(Command& p2hp);
void add_pool_commands(Command& p2hp);
void add_slurm_command(Command& p2hp);
void add_call_commands(Command& p2hp);
void add_token_commands(Command& p2hp);
void add_dashboard_command(Command& p2hp);
void add_management_commands(Command& p2hp);
void add_volunteer_commands(Command& p2hp);
void add_prefs_command(Command& p2hp);
void add_doctor_command(Command& p2hp);

}  // namespace p2hp::cli

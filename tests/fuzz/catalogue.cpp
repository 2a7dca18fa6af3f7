#include "tests/fuzz/catalogue.hpp"

namespace p2hp::fuzz {

std::vector<Target> all_targets() {
  std::vector<Target> targets;
  for (const auto group :
       {of_channels, of_jobs_and_members, of_what_users_write, of_job_files, of_the_api, of_relays,
        of_a_pc, of_holders, of_mpi, of_gangs, of_clustalw}) {
    for (Target& target : group()) targets.push_back(std::move(target));
  }
  return targets;
}

}  // namespace p2hp::fuzz

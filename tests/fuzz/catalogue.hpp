#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace p2hp::fuzz {

/// An input in its natural pieces, such as frames or words, so that mutants often stay well-formed.
using Pieces = std::vector<std::string>;

/// One for each parser. It returns if the parser refuses its input with an `Error` or gives a sound
/// result; any other exception, like a crash, is a fault.
struct Target {
  std::string name;
  void (*run)(std::string_view input) = nullptr;
  int rounds = 0;  ///< How many mutants the test suite tries.
  std::vector<Pieces> samples;
};

/// For the test suite's mutator and for libFuzzer alike.
std::vector<Target> all_targets();

// Each group is defined beside its targets.
std::vector<Target> of_channels();
std::vector<Target> of_jobs_and_members();
std::vector<Target> of_what_users_write();
std::vector<Target> of_job_files();
std::vector<Target> of_the_api();
std::vector<Target> of_relays();
std::vector<Target> of_a_pc();
std::vector<Target> of_holders();
std::vector<Target> of_mpi();
std::vector<Target> of_gangs();
std::vector<Target> of_clustalw();

}  // namespace p2hp::fuzz

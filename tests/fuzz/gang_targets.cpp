// The command line of p2hp-mpiexec.

#include <algorithm>

#include "apps/p2hp/mpiexec/command.hpp"
#include "tests/fuzz/catalogue.hpp"
#include "tests/fuzz/promises.hpp"

namespace p2hp::fuzz {
namespace {

/// The input has an argument on each line.
void fuzz_arguments(std::string_view input) {
  std::vector<std::string> words = parts_of(input);
  const std::vector<std::string> respelt = cli::respell_for_mpiexec("p2hp-mpiexec", words);
  expect(respelt.size() <= words.size() + 2, "only the command's name and the dashes are added");
  words.insert(words.begin(), {"-np", "2", "./program"});
  const std::vector<std::string> after_program = cli::respell_for_mpiexec("mpiexec", words);
  expect(std::equal(words.begin() + 2, words.end(), after_program.begin() + 4, after_program.end()),
         "a program's own arguments stay as they are");
}

}  // namespace

std::vector<Target> of_gangs() {
  return {{"mpiexec_arguments",
           fuzz_arguments,
           2000,
           {{"-np\n", "4\n", "-genv\n", "A\n", "1\n", "-l\n", "./solver\n", "-n\n", "--\n", "x"},
            {"-n4\n", "--on=pc1\n", "-env\n", "B=2\n", "--\n", "-version\n", "-x"}}}};
}

}  // namespace p2hp::fuzz

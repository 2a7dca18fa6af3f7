#pragma once

namespace p2hp::test {

/// Runs the test cases that the command line selects, and returns the exit status.
int run_tests(int argc, char** argv);

}  // namespace p2hp::test

#include "run_tests.hpp"

int main(int argc, char** argv) {
  return p2hp::test::run_tests(argc, argv);
}

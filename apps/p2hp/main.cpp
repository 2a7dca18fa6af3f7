#include <fmt/format.h>
#include <p2hp/error.hpp>

#include <cstdio>

#include "apps/p2hp/arguments.hpp"
#include "fdtp/posix/descriptor.hpp"
#include "worker/os/sandbox.hpp"

int main(int argc, char** argv) {
  p2hp::worker::become_launcher_if_asked(argc, argv);
  try {
    const int status = p2hp::cli::run_command_line({argv + 1, argv + argc});
    p2hp::checked(std::fflush(stdout), "cannot write to standard output");
    return status;
  } catch (const std::exception& failure) {
    fmt::print(stderr, "error: {}\n", failure.what());
    const auto* error = dynamic_cast<const p2hp::Error*>(&failure);
    return error != nullptr ? error->exit_status() : 1;
  }
}

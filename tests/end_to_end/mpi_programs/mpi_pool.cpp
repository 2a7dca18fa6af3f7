#include "mpi_pool.hpp"

namespace p2hp::test {
namespace {

fs::path built(const Words& compiler, const fs::path& source, const std::string& suffix) {
  static const TemporaryFolder folder;
  fs::path program = folder / (source.stem().string() + suffix);
  if (!fs::exists(program))
    output_of_success(run({compiler + Words{source, "-o", program, "-lm"}}));
  return program;
}

void raise_loopback() {
  output_of_success(run({{"ip", "link", "set", "lo", "up"}}));
}

}  // namespace

fs::path own_program(const std::string& name) {
  return source_file("tests/end_to_end/mpi_programs/programs") / name;
}

fs::path built_for_p2hp(const fs::path& source) {
  const char* const wrapper = source.extension() == ".c" ? "p2hp-mpicc" : "p2hp-mpicxx";
  return built({built_program(wrapper)}, source, "");
}

Finished MpiRun::under_p2hp(const Installation& user) const {
  const fs::path program = built_for_p2hp(source);
  Command command = user.command(
      Words{built_program("p2hp-mpiexec"), "-n", std::to_string(ranks), "." / program.filename()} +
      arguments);
  command.folder = program.parent_path();
  return run(command);
}

Finished MpiRun::under_mpich() const {
  raise_loopback();
  const fs::path program = built({"mpicc.mpich", own_program("mpich_naps.c")}, source, "-mpich");
  const Words launcher = {"mpiexec.mpich",       "-launcher", "fork", "-hosts",
                          "127.0.0.1",           "-iface",    "lo",   "-n",
                          std::to_string(ranks), program};
  // With their defaults, MPICH 4.0.2 can hang in MPI_Finalize over TCP, and crashes in a long
  // MPI_Reduce in place to a root other than 0.
  return run({launcher + arguments,
              {{"UCX_TLS", "self,posix"},
               {"UCX_LOG_LEVEL", "error"},
               {"MPIR_CVAR_DEVICE_COLLECTIVES", "none"}}});
}

Pool pool_for_ranks() {
  raise_loopback();
  return Pool({"--slots", "16"});
}

}  // namespace p2hp::test

// What the standard leaves open: how a run ends when its program is wrong, and what is buffered.

#include <catch2/catch.hpp>

#include "mpi_pool.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;

void check_failure(const Finished& finished, int status, const std::string& message) {
  CHECK(finished.status == status);
  CHECK_THAT(finished.err, Contains(message));
}

TEST_CASE("a world of one is told what it does wrong", "[programs]") {
  const std::string scenes = built_for_p2hp(own_program("scenes.cpp"));
  check_failure(run({{scenes, "early"}}), 1, "error: MPI_Barrier: call MPI_Init first");
  check_failure(run({{scenes, "late"}}), 1, "error: MPI_Barrier: called after MPI_Finalize");
  check_failure(run({{scenes, "lonely"}}), 1, "MPI_Recv: this would wait for ever");
  check_failure(run({{scenes, "truncate"}}), 1, "MPI_Send: there is no rank 1 among 1");
  check_failure(run({{scenes, "alias"}}), 1,
                "MPI_Allreduce: the send and receive buffers are the same");
  check_failure(run({{scenes, "abort", "256"}}), 1, "called MPI_Abort with code 256");
  check_failure(run({{scenes, "sum"}, {{"P2HP_MPI_DOOR", "3"}}}), 1, "P2HP_MPI_RANK is not as");
}

TEST_CASE("one rank's mistake ends the run, and is named", "[programs]") {
  Pool pool = pool_for_ranks();
  const auto scene = [&](int ranks, const Words& arguments) {
    return MpiRun{ranks, own_program("scenes.cpp"), arguments}.under_p2hp(pool.server());
  };
  check_failure(scene(3, {"abort", "7"}), 7, "rank 2: the program called MPI_Abort with code 7");
  check_failure(scene(3, {"leave"}), 1, "rank 2: it ended without MPI_Finalize");
  check_failure(scene(2, {"disorder"}), 1, "rank 0: MPI_Finalize: rank 1 is in another collective");
  check_failure(scene(2, {"truncate"}), 1,
                "error: rank 1: MPI_Recv: the message from rank 0 with tag 5 has 8 bytes, but the "
                "receive has room for 4");
  check_failure(scene(2, {"roots"}), 1, "an MPI_Bcast that this rank made with another root");
  for (const std::string call :
       {"Recv", "Probe", "Wait", "Waitall", "Waitany", "Waitsome", "Send", "Ssend", "Bcast"}) {
    check_failure(scene(3, {"vain", call}), 1,
                  "MPI_" + call + ": this would wait for ever, since rank 1 is in MPI_Finalize");
  }
  check_failure(scene(3, {"vain", "any"}), 1, "every other rank of the communicator is in MPI_Fin");
  CHECK_NOTHROW(output_of_success(scene(3, {"reason"})));
}

Command scenes_in(const Pool& pool, const Installation& user, const Words& flags,
                  const Words& arguments) {
  fs::copy_file(built_for_p2hp(own_program("scenes.cpp")), pool.folder() / "scenes",
                fs::copy_options::skip_existing);
  return user.command(Words{built_program("p2hp-mpiexec"), "-n", "2"} + flags + Words{"./scenes"} +
                      arguments);
}

TEST_CASE("a rank that fails after MPI_Finalize lets the others finish", "[programs]") {
  Pool pool = pool_for_ranks();
  check_failure(run(scenes_in(pool, pool.server(), {}, {"straggler"})), 3,
                "exit status 3, after MPI_Finalize");
  CHECK(read_file(pool.folder() / "result") == "whole");
}

TEST_CASE("a gang starts again with its own program and input, if there is room", "[programs]") {
  Pool pool = pool_for_ranks();
  Installation& first = pool.join("worker", "pc1");
  Installation& second = pool.join("worker", "pc2");
  pool.join("worker", "pc3");
  write_file(pool.folder() / "mesh", "shipped\n");
  const auto after_losing = [&](Installation& worker) {
    Process gang(scenes_in(pool, pool.server(), {"--on", "pc*"}, {"loss", "mesh"}));
    REQUIRE(eventually([&] { return gang.err().find("up\nup\n") != std::string::npos; }));
    worker.kill_node();
    return gang.wait();
  };
  const Finished restarted = after_losing(first);
  CHECK_THAT(restarted.err, Contains("starting the gang again"));
  CHECK(output_of_success(restarted) == "shipped\n");

  const Finished ended = after_losing(second);
  check_failure(ended, 1, "the gang cannot start again: the pool is too small");
  CHECK_THAT(ended.err, !Contains("starting the gang again"));
}

TEST_CASE("a program that was built for MPICH is refused", "[programs]") {
  const TemporaryFolder folder;
  const Installation home(folder / "home", folder.path());
  write_file(folder / "other.c", "#include <mpi.h>\nint main() { return MPI_Init(0, 0); }\n");
  output_of_success(run(home.command({"mpicc.mpich", "other.c", "-o", "other"})));
  check_failure(home.p2hp({"mpiexec", "-n", "2", "./other"}), 2, "build it again with p2hp-mpicc");
}

TEST_CASE("ranks that send more than is buffered before they receive go on", "[programs]") {
  Pool pool = pool_for_ranks();
  const MpiRun flood{2, own_program("scenes.cpp"), {"flood"}};
  CHECK_NOTHROW(output_of_success(flood.under_p2hp(pool.server())));
}

}  // namespace
}  // namespace p2hp::test

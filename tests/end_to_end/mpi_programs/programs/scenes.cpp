// scenes NAME: small cases whose outcome the standard leaves to each implementation.
#include <mpi.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

namespace {

constexpr MPI_Comm world = MPI_COMM_WORLD;

/// Each rank's numbers differ so much in size that any other order of summing changes the bits.
void print_sum(int rank) {
  std::vector<double> values;
  for (int i = 1; i <= 20; ++i) values.push_back(std::pow(-1.7, (rank * i * 7) % 31) / i);
  MPI_Allreduce(MPI_IN_PLACE, values.data(), 20, MPI_DOUBLE, MPI_SUM, world);
  for (const double value : values) std::printf("%a ", value);
  std::puts("");
}

void broadcast(int rank, int ranks, int bytes) {
  MPI_Comm mixed;  // so that a tree which knew no domains would cross often
  MPI_Comm_split(world, 0, rank % (ranks / 2), &mixed);
  std::vector<char> data(bytes, rank == 0 ? 'x' : '?');
  MPI_Bcast(data.data(), bytes, MPI_CHAR, 0, mixed);
  if (data != std::vector<char>(bytes, 'x')) MPI_Abort(world, 3);
}

/// Both ranks send everything before they receive anything.
void flood(int rank) {
  constexpr int count = 3000;
  std::vector<int> block(4096);
  std::vector<MPI_Request> requests(count);
  for (int tag = 0; tag < count; ++tag) {
    MPI_Isend(block.data(), 4096, MPI_INT, 1 - rank, tag, world, &requests[tag]);
  }
  std::vector<int> got(block.size());
  for (int tag = count; tag-- > 0;) {
    MPI_Recv(got.data(), 4096, MPI_INT, 1 - rank, tag, world, MPI_STATUS_IGNORE);
  }
  MPI_Waitall(count, requests.data(), MPI_STATUSES_IGNORE);
}

/// Rank 0 waits for more of the others, when all they do is that rank 1 sends one message.
void wait_in_vain(int rank, const std::string& call) {
  int number = 0;
  MPI_Request requests[2];
  MPI_Comm copy;
  MPI_Comm_dup(world, &copy);
  if (rank == 1) MPI_Send(&number, 1, MPI_INT, 0, 0, world);
  if (rank != 0) return;
  MPI_Recv(&number, 1, MPI_INT, 1, 0, world, MPI_STATUS_IGNORE);
  if (call == "Recv") MPI_Recv(&number, 1, MPI_INT, 1, 0, world, MPI_STATUS_IGNORE);
  if (call == "Probe") MPI_Probe(1, 0, world, MPI_STATUS_IGNORE);
  if (call == "any") MPI_Recv(&number, 1, MPI_INT, MPI_ANY_SOURCE, 0, world, MPI_STATUS_IGNORE);
  if (call == "Ssend") MPI_Ssend(&number, 1, MPI_INT, 1, 0, world);
  if (call == "Send") MPI_Send(std::vector<char>(2 << 20).data(), 2 << 20, MPI_CHAR, 1, 0, world);
  if (call == "Bcast") MPI_Bcast(&number, 1, MPI_INT, 1, copy);
  MPI_Irecv(&number, 1, MPI_INT, 1, 0, world, &requests[0]);
  MPI_Issend(nullptr, 0, MPI_INT, 2, 0, world, &requests[1]);
  int count = 0;
  int indices[2] = {};
  if (call == "Wait") MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  if (call == "Waitany") MPI_Waitany(2, requests, indices, MPI_STATUS_IGNORE);
  if (call == "Waitsome") MPI_Waitsome(2, requests, &count, indices, MPI_STATUSES_IGNORE);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/// Rank 1 goes to MPI_Finalize at once, and yet each of rank 0's waits has an end.
void wait_with_reason(int rank) {
  static int number = 0;
  MPI_Request requests[2];
  if (rank == 1) {
    MPI_Irecv(&number, 1, MPI_INT, 0, 0, world, &requests[0]);
    MPI_Request_free(&requests[0]);
  }
  for (int count = 0; rank == 2 && count < 2; ++count) {
    ::usleep(300'000);
    MPI_Send(&number, 1, MPI_INT, 0, 0, world);
  }
  if (rank != 0) return;
  int index = 0;
  MPI_Recv(&number, 1, MPI_INT, MPI_ANY_SOURCE, 0, world, MPI_STATUS_IGNORE);
  MPI_Irecv(nullptr, 0, MPI_INT, 1, 0, world, &requests[0]);
  MPI_Irecv(&number, 1, MPI_INT, 2, 0, world, &requests[1]);
  MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
  MPI_Request_free(&requests[0]);
  MPI_Ssend(&number, 1, MPI_INT, 1, 0, world);
}

/// The first attempt never ends. A later one prints the file's first word.
void outlive_loss(int rank, const char* file) {
  MPI_Barrier(world);
  std::fputs("up\n", stderr);
  const char* const attempt = std::getenv("P2HP_MPI_ATTEMPT");
  if (attempt != nullptr && attempt[0] == '0') ::pause();
  std::string word;
  std::ifstream(file) >> word;
  if (rank == 0) std::puts(word.c_str());
}

}  // namespace

int main(int argc, char** argv) {
  const std::string scene = argv[1];
  int rank = 0;
  int ranks = 0;
  int numbers[2] = {};
  if (scene == "early") MPI_Barrier(world);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &ranks);

  if (scene == "sum") print_sum(rank);
  if (scene == "broadcast") broadcast(rank, ranks, std::atoi(argv[2]));
  if (scene == "flood") flood(rank);
  if (scene == "abort" && rank == ranks - 1) MPI_Abort(world, std::atoi(argv[2]));
  if (scene == "leave" && rank == ranks - 1) return 0;
  if (scene == "lonely") MPI_Recv(numbers, 1, MPI_INT, 0, 0, world, MPI_STATUS_IGNORE);
  if (scene == "disorder" && rank == 1) MPI_Barrier(world);
  if (scene == "truncate") {
    if (rank == 0) MPI_Send(numbers, 2, MPI_INT, 1, 5, world);
    if (rank == 1) MPI_Recv(numbers, 1, MPI_INT, 0, 5, world, MPI_STATUS_IGNORE);
  }
  if (scene == "vain") wait_in_vain(rank, argv[2]);
  if (scene == "reason") wait_with_reason(rank);
  if (scene == "loss") outlive_loss(rank, argv[2]);
  if (scene == "roots") MPI_Bcast(numbers, 1, MPI_INT, rank, world);
  if (scene == "alias") MPI_Allreduce(numbers, numbers, 1, MPI_INT, MPI_SUM, world);
  MPI_Finalize();
  if (scene == "straggler") {
    if (rank == 1) return 3;
    ::sleep(3);  // longer than ranks are given after a failure
    std::ofstream("result") << "whole";
  }
  if (scene == "late") MPI_Barrier(world);
}

#include "sdk/mpi/library.hpp"

#include <numeric>

namespace p2hp::mpi {

void Request::report(MPI_Status* status) const {
  if (!room) return set_status(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
  if (!transfer) return set_status(status, MPI_PROC_NULL, MPI_ANY_TAG, 0);

  const int source = rank_in(communicator->group, transfer->envelope.peer);
  const int tag = transfer->envelope.tag;
  set_status(status, source, tag, std::min<std::uint64_t>(transfer->size, *room));
  if (transfer->size <= *room) return;
  Failure failure(MPI_ERR_TRUNCATE, "the message from rank " + std::to_string(source) +
                                        " with tag " + std::to_string(tag) + " has " +
                                        std::to_string(transfer->size) +
                                        " bytes, but the receive has room for " +
                                        std::to_string(*room) + "; MPI_Probe tells the size");
  failure.handler = communicator->handler;
  throw failure;
}

Library::Library(Place its_place)
    : place(std::move(its_place)), messenger(place.rank, place.ranks(), std::move(place.door)) {
  Group everyone(place.ranks());
  std::iota(everyone.begin(), everyone.end(), 0);
  communicators.predefine(MPI_COMM_WORLD, make_communicator(0, std::move(everyone)));
  communicators.predefine(MPI_COMM_SELF, make_communicator(1, {place.rank}));
  groups.predefine(MPI_GROUP_EMPTY, {});
  for (const auto& [handle, type] : basic_datatypes()) datatypes.predefine(handle, type);
  for (MPI_Op op = MPI_MAX; op <= MPI_MINLOC; ++op) operations.predefine(op, {});
}

std::shared_ptr<Communicator> Library::make_communicator(std::uint64_t number, Group group) const {
  auto made = std::make_shared<Communicator>();
  made->number = number;
  made->rank = rank_in(group, place.rank);
  for (const int member : group) made->domains.push_back(place.domains[member]);
  made->group = std::move(group);
  return made;
}

std::size_t Library::extent_of(MPI_Datatype type) {
  const Datatype& datatype = datatypes.at(type);
  if (!datatype.committed) throw Failure(MPI_ERR_TYPE, "the datatype needs MPI_Type_commit first");
  return datatype.extent;
}

std::span<char> Library::buffer(const void* start, std::ptrdiff_t count, MPI_Datatype type) {
  std::ptrdiff_t size = 0;
  if (__builtin_mul_overflow(checked_count(count), extent_of(type), &size)) {
    throw Failure(MPI_ERR_COUNT, "so many of the datatype are more than memory can hold");
  }
  if (start == MPI_IN_PLACE) throw Failure(MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed here");
  if (start == nullptr && size > 0) throw Failure(MPI_ERR_BUFFER, "a buffer is a null pointer");
  return {static_cast<char*>(const_cast<void*>(start)), static_cast<std::size_t>(size)};
}

std::size_t checked_count(std::ptrdiff_t count) {
  if (count < 0) throw Failure(MPI_ERR_COUNT, "a count is negative: " + std::to_string(count));
  return count;
}

int checked_rank(int rank, std::size_t ranks, int error_class) {
  if (rank >= 0 && static_cast<std::size_t>(rank) < ranks) return rank;
  throw Failure(error_class, "there is no rank " + std::to_string(rank) + " among " +
                                 std::to_string(ranks) + ", which count from 0");
}

void set_status(MPI_Status* status, int source, int tag, std::size_t bytes) {
  if (status == MPI_STATUS_IGNORE) return;
  status->MPI_SOURCE = source;
  status->MPI_TAG = tag;
  status->p2hp_bytes = bytes;
}

}  // namespace p2hp::mpi

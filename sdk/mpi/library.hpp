#pragma once

#include <mpi.h>

#include <memory>
#include <span>

#include "sdk/mpi/communicator.hpp"
#include "sdk/mpi/datatype.hpp"
#include "sdk/mpi/handles.hpp"
#include "sdk/mpi/messenger.hpp"
#include "sdk/mpi/place.hpp"

namespace p2hp::mpi {

struct Operation {
  MPI_User_function* function = nullptr;  ///< A predefined one has none.
  bool commutes = true;
};

/// A send or a receive. It outlives the handles of its communicator and datatype.
struct Request {
  std::shared_ptr<const Transfer> transfer;  ///< None if the peer is `MPI_PROC_NULL`.
  std::shared_ptr<const Communicator> communicator;
  std::optional<std::size_t> room{};  ///< Of a receive.

  bool done() const { return !transfer || transfer->done; }

  /// Of one that is done. Throws after filling in the status if the message was cut short.
  void report(MPI_Status* status) const;
};

/// All that exists between `MPI_Init` and `MPI_Finalize`.
struct Library {
  explicit Library(Place its_place);

  Communicator& communicator(MPI_Comm handle) { return *communicators.at(handle); }
  std::shared_ptr<Communicator> make_communicator(std::uint64_t number, Group group) const;

  /// Of a committed datatype.
  std::size_t extent_of(MPI_Datatype type);

  /// Checks all three. What is only sent is never written through the span.
  std::span<char> buffer(const void* start, std::ptrdiff_t count, MPI_Datatype type);

  Place place;
  Messenger messenger;
  std::uint64_t unused_communicator_number = 2;
  Handles<std::shared_ptr<Communicator>> communicators{MPI_COMM_NULL, "communicator", MPI_ERR_COMM};
  Handles<Group> groups{MPI_GROUP_NULL, "group", MPI_ERR_GROUP};
  Handles<Datatype> datatypes{MPI_DATATYPE_NULL, "datatype", MPI_ERR_TYPE};
  Handles<Operation> operations{MPI_OP_NULL, "operation", MPI_ERR_OP};
  Handles<Request> requests{MPI_REQUEST_NULL, "request", MPI_ERR_REQUEST};
};

/// What a pointer among a call's arguments points to.
template <typename Value>
Value& pointee(Value* argument) {
  if (argument == nullptr) throw Failure(MPI_ERR_ARG, "an argument is a null pointer");
  return *argument;
}

std::size_t checked_count(std::ptrdiff_t count);

template <typename Value>
std::span<Value> array(Value* first, int count) {
  if (checked_count(count) == 0) return {};
  return {&pointee(first), static_cast<std::size_t>(count)};
}

/// Returns it, if it is one of so many.
int checked_rank(int rank, std::size_t ranks, int error_class = MPI_ERR_RANK);

/// The status may be `MPI_STATUS_IGNORE`. Leaves `MPI_ERROR` alone, as the standard says.
void set_status(MPI_Status* status, int source, int tag, std::size_t bytes);

}  // namespace p2hp::mpi

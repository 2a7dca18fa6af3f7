#include <climits>

#include "sdk/mpi/lifetime.hpp"

using namespace p2hp::mpi;

namespace {

int checked_tag(int tag) {
  if (tag < 0) throw Failure(MPI_ERR_TAG, "a tag is negative: " + std::to_string(tag));
  return tag;
}

/// Nothing for `MPI_PROC_NULL`.
std::optional<Envelope> destination(const Communicator& communicator, int to, int tag) {
  checked_tag(tag);
  if (to == MPI_PROC_NULL) return std::nullopt;
  return Envelope{communicator.message_context(),
                  communicator.group[checked_rank(to, communicator.size())], tag};
}

std::optional<Envelope> source(const Communicator& communicator, int from, int tag) {
  std::optional<Envelope> wanted =
      destination(communicator, from == MPI_ANY_SOURCE ? 0 : from, tag == MPI_ANY_TAG ? 0 : tag);
  if (wanted && from == MPI_ANY_SOURCE) wanted->peer = Envelope::any;
  if (wanted && tag == MPI_ANY_TAG) wanted->tag = Envelope::any;
  return wanted;
}

enum class Mode { standard, synchronous };

Request start_send(Library& mpi, std::span<char> bytes, int to, int tag, MPI_Comm comm,
                   Mode mode = Mode::standard) {
  Request request{.communicator = mpi.communicators.at(comm)};
  if (const auto envelope = destination(*request.communicator, to, tag)) {
    request.transfer = mpi.messenger.engine().send(*envelope, {bytes.data(), bytes.size()},
                                                   mode == Mode::synchronous);
  }
  return request;
}

Request start_receive(Library& mpi, std::span<char> buffer, int from, int tag, MPI_Comm comm) {
  Request request{.communicator = mpi.communicators.at(comm), .room = buffer.size()};
  if (const auto envelope = source(*request.communicator, from, tag)) {
    request.transfer = mpi.messenger.engine().receive(*envelope, buffer);
  }
  return request;
}

void complete(Library& mpi, const Request& request, MPI_Status* status = MPI_STATUS_IGNORE) {
  if (request.transfer) mpi.messenger.wait_for(*request.transfer, *request.communicator);
  request.report(status);
}

MPI_Request leave_running(Library& mpi, Request request) {
  mpi.messenger.write();
  return mpi.requests.add(std::move(request));
}

void send_and_receive(Library& mpi, std::span<char> sent, int to, int sent_tag,
                      std::span<char> buffer, int from, int tag, MPI_Comm comm,
                      MPI_Status* status) {
  destination(mpi.communicator(comm), to, sent_tag);  // a refused call must start nothing
  const Request receive = start_receive(mpi, buffer, from, tag, comm);
  complete(mpi, start_send(mpi, sent, to, sent_tag, comm));
  complete(mpi, receive, status);
}

bool probe(Library& mpi, int from, int tag, MPI_Comm comm, MPI_Status* status) {
  const Communicator& communicator = mpi.communicator(comm);
  const std::optional<Envelope> wanted = source(communicator, from, tag);
  if (!wanted) {
    set_status(status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    return true;
  }
  const std::optional<Transfer> found = mpi.messenger.engine().probe(*wanted);
  if (!found) return false;
  set_status(status, rank_in(communicator.group, found->envelope.peer), found->envelope.tag,
             found->size);
  return true;
}

}  // namespace

int MPI_Send(const void* buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  return with_library(__func__, comm, [&](Library& mpi) {
    complete(mpi, start_send(mpi, mpi.buffer(buffer, count, type), to, tag, comm));
  });
}

int MPI_Ssend(const void* buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  return with_library(__func__, comm, [&](Library& mpi) {
    const std::span<char> bytes = mpi.buffer(buffer, count, type);
    complete(mpi, start_send(mpi, bytes, to, tag, comm, Mode::synchronous));
  });
}

int MPI_Isend(const void* buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request* request) {
  return with_library(__func__, comm, [&](Library& mpi) {
    MPI_Request& handle = pointee(request);
    handle = leave_running(mpi, start_send(mpi, mpi.buffer(buffer, count, type), to, tag, comm));
  });
}

int MPI_Issend(const void* buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
               MPI_Request* request) {
  return with_library(__func__, comm, [&](Library& mpi) {
    MPI_Request& handle = pointee(request);
    const std::span<char> bytes = mpi.buffer(buffer, count, type);
    handle = leave_running(mpi, start_send(mpi, bytes, to, tag, comm, Mode::synchronous));
  });
}

int MPI_Recv(void* buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
             MPI_Status* status) {
  return with_library(__func__, comm, [&](Library& mpi) {
    complete(mpi, start_receive(mpi, mpi.buffer(buffer, count, type), from, tag, comm), status);
  });
}

int MPI_Irecv(void* buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request* request) {
  return with_library(__func__, comm, [&](Library& mpi) {
    MPI_Request& handle = pointee(request);
    const std::span<char> room = mpi.buffer(buffer, count, type);
    handle = leave_running(mpi, start_receive(mpi, room, from, tag, comm));
  });
}

int MPI_Sendrecv(const void* sent, int sent_count, MPI_Datatype sent_type, int to, int sent_tag,
                 void* buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
                 MPI_Status* status) {
  return with_library(__func__, comm, [&](Library& mpi) {
    send_and_receive(mpi, mpi.buffer(sent, sent_count, sent_type), to, sent_tag,
                     mpi.buffer(buffer, count, type), from, tag, comm, status);
  });
}

int MPI_Sendrecv_replace(void* buffer, int count, MPI_Datatype type, int to, int sent_tag, int from,
                         int tag, MPI_Comm comm, MPI_Status* status) {
  return with_library(__func__, comm, [&](Library& mpi) {
    const std::span<char> room = mpi.buffer(buffer, count, type);
    std::vector<char> sent(room.begin(), room.end());
    send_and_receive(mpi, sent, to, sent_tag, room, from, tag, comm, status);
  });
}

int MPI_Probe(int from, int tag, MPI_Comm comm, MPI_Status* status) {
  return with_library(__func__, comm, [&](Library& mpi) {
    const Communicator& communicator = mpi.communicator(comm);
    if (const auto wanted = source(communicator, from, tag)) {
      mpi.messenger.wait_for_message(*wanted, communicator);
    }
    probe(mpi, from, tag, comm, status);
  });
}

int MPI_Iprobe(int from, int tag, MPI_Comm comm, int* flag, MPI_Status* status) {
  return with_library(__func__, comm, [&](Library& mpi) {
    pointee(flag) = mpi.messenger.check([&] { return probe(mpi, from, tag, comm, status); });
  });
}

int MPI_Get_count(const MPI_Status* status, MPI_Datatype type, int* count) {
  return with_library(__func__, MPI_COMM_WORLD, [&](Library& mpi) {
    const std::size_t bytes = pointee(status).p2hp_bytes;
    const std::size_t extent = mpi.datatypes.at(type).extent;
    const std::size_t whole = extent > 0 ? bytes / extent : 0;
    const bool is_exact = whole * extent == bytes && whole <= INT_MAX;
    pointee(count) = is_exact ? static_cast<int>(whole) : MPI_UNDEFINED;
  });
}

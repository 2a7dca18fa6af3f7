#include "sdk/mpi/lifetime.hpp"

using namespace p2hp::mpi;

namespace {

using Requests = std::span<MPI_Request>;

/// What sets each `MPI_Wait...` apart from its `MPI_Test...`.
enum class Patience { wait, test };

template <typename Condition>
bool reach(Library& mpi, Patience patience, Condition holds) {
  if (patience == Patience::test) return mpi.messenger.check(holds);
  mpi.messenger.wait_until(holds);
  return true;
}

bool is_null(MPI_Request handle) {
  return handle == MPI_REQUEST_NULL;
}

bool is_done(Library& mpi, MPI_Request handle) {
  return !is_null(handle) && mpi.requests.at(handle).done();
}

/// The first that is done, or the end. Not all may be null. A wait throws if all are in vain.
Requests::iterator first_done(Library& mpi, Patience patience, Requests requests) {
  const auto found =
      std::ranges::find_if(requests, [&](MPI_Request one) { return is_done(mpi, one); });
  if (found != requests.end() || patience == Patience::test) return found;
  for (const MPI_Request handle : requests) {
    if (is_null(handle)) continue;
    const Request& request = mpi.requests.at(handle);
    if (!mpi.messenger.is_in_vain(*request.transfer, *request.communicator)) return requests.end();
  }
  throw waits_in_vain(*mpi.requests.at(*std::ranges::find_if_not(requests, is_null)).transfer);
}

/// For one that is done or null.
void retire(Library& mpi, MPI_Request& handle, MPI_Status* status) {
  if (is_null(handle)) {
    if (status != MPI_STATUS_IGNORE) *status = {MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_SUCCESS, 0};
    return;
  }
  const Request request = std::move(mpi.requests.at(handle));
  mpi.requests.free(handle);
  request.report(status);
}

/// Only if one has failed does each status get its `MPI_ERROR`.
void retire_several(Library& mpi, const std::vector<MPI_Request*>& handles, MPI_Status* statuses) {
  const bool wants_statuses = statuses != MPI_STATUSES_IGNORE;
  std::vector<int> errors(handles.size(), MPI_SUCCESS);
  std::optional<Failure> first;
  for (std::size_t i = 0; i < handles.size(); ++i) {
    try {
      retire(mpi, *handles[i], wants_statuses ? &statuses[i] : MPI_STATUS_IGNORE);
    } catch (const Failure& failure) {
      errors[i] = failure.error_class;
      if (!first) first = failure;
    }
  }
  if (!first) return;
  for (std::size_t i = 0; wants_statuses && i < errors.size(); ++i) {
    statuses[i].MPI_ERROR = errors[i];
  }
  first->error_class = MPI_ERR_IN_STATUS;
  throw *first;
}

void complete_all(Library& mpi, Patience patience, Requests requests, int& flag,
                  MPI_Status* statuses) {
  std::size_t ready = 0;
  flag = reach(mpi, patience, [&] {
    for (; ready < requests.size(); ++ready) {
      const Requests next = requests.subspan(ready, 1);
      if (!is_null(next[0]) && first_done(mpi, patience, next) == next.end()) return false;
    }
    return true;
  });
  if (!flag) return;
  std::vector<MPI_Request*> handles;
  for (MPI_Request& handle : requests) handles.push_back(&handle);
  retire_several(mpi, handles, statuses);
}

void complete_any(Library& mpi, Patience patience, Requests requests, int& index, int& flag,
                  MPI_Status* status) {
  index = MPI_UNDEFINED;
  if (std::ranges::all_of(requests, is_null)) {
    flag = true;
    MPI_Request none = MPI_REQUEST_NULL;
    return retire(mpi, none, status);
  }
  auto found = requests.end();
  flag = reach(mpi, patience, [&] {
    found = first_done(mpi, patience, requests);
    return found != requests.end();
  });
  if (!flag) return;
  index = static_cast<int>(found - requests.begin());
  retire(mpi, *found, status);
}

void complete_some(Library& mpi, Patience patience, Requests requests, int& completed,
                   std::span<int> indices, MPI_Status* statuses) {
  if (std::ranges::all_of(requests, is_null)) {
    completed = MPI_UNDEFINED;
    return;
  }
  mpi.messenger.check([] { return false; });  // or a busy peer could keep the others waiting
  reach(mpi, patience, [&] { return first_done(mpi, patience, requests) != requests.end(); });
  std::vector<MPI_Request*> handles;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (!is_done(mpi, requests[i])) continue;
    indices[handles.size()] = static_cast<int>(i);
    handles.push_back(&requests[i]);
  }
  completed = static_cast<int>(handles.size());
  retire_several(mpi, handles, statuses);
}

}  // namespace

int MPI_Wait(MPI_Request* request, MPI_Status* status) {
  return with_library(__func__, MPI_COMM_WORLD, [&](Library& mpi) {
    int index = 0;
    int flag = 0;
    complete_any(mpi, Patience::wait, array(request, 1), index, flag, status);
  });
}

int MPI_Test(MPI_Request* request, int* flag, MPI_Status* status) {
  return with_library(__func__, MPI_COMM_WORLD, [&](Library& mpi) {
    int index = 0;
    complete_any(mpi, Patience::test, array(request, 1), index, pointee(flag), status);
  });
}

int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses) {
  return with_library(__func__, MPI_COMM_WORLD, [&](Library& mpi) {
    int flag = 0;
    complete_all(mpi, Patience::wait, array(requests, count), flag, statuses);
  });
}

int MPI_Testall(int count, MPI_Request* requests, int* flag, MPI_Status* statuses) {
  return with_library(__func__, MPI_COMM_WORLD, [&](Library& mpi) {
    complete_all(mpi, Patience::test, array(requests, count), pointee(flag), statuses);
  });
}

int MPI_Waitany(int count, MPI_Request* requests, int* index, MPI_Status* status) {
  return with_library(__func__, MPI_COMM_WORLD, [&](Library& mpi) {
    int flag = 0;
    complete_any(mpi, Patience::wait, array(requests, count), pointee(index), flag, status);
  });
}

int MPI_Testany(int count, MPI_Request* requests, int* index, int* flag, MPI_Status* status) {
  return with_library(__func__, MPI_COMM_WORLD, [&](Library& mpi) {
    complete_any(mpi, Patience::test, array(requests, count), pointee(index), pointee(flag),
                 status);
  });
}

int MPI_Waitsome(int count, MPI_Request* requests, int* completed, int* indices,
                 MPI_Status* statuses) {
  return with_library(__func__, MPI_COMM_WORLD, [&](Library& mpi) {
    complete_some(mpi, Patience::wait, array(requests, count), pointee(completed),
                  array(indices, count), statuses);
  });
}

int MPI_Testsome(int count, MPI_Request* requests, int* completed, int* indices,
                 MPI_Status* statuses) {
  return with_library(__func__, MPI_COMM_WORLD, [&](Library& mpi) {
    complete_some(mpi, Patience::test, array(requests, count), pointee(completed),
                  array(indices, count), statuses);
  });
}

int MPI_Request_free(MPI_Request* request) {
  return with_library(__func__, MPI_COMM_WORLD,
                      [&](Library& mpi) { mpi.requests.free(pointee(request)); });
}

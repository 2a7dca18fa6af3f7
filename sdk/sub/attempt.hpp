#pragma once

#include <p2hp/sub_api.hpp>

#include <map>
#include <mutex>

#include "fdtp/posix/files.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/time.hpp"
#include "sdk/sub/slot_socket.hpp"
#include "sdk/table/through_door.hpp"

namespace p2hp {
namespace sdk {

/// What lasts from one subtask to the next.
struct Program {
  SlotSocket socket;
  fs::path folder = fs::current_path();  // a handler may change the working folder
  fs::path handed_folder;
  std::mutex mutex;  // a handler may have threads
  std::map<std::string, std::string> shared;
  std::shared_ptr<Table::Source> table = table::through_door();
};

inline void check_size(std::uint64_t size, const char* what) {
  if (size <= limits::subtask_value) return;
  throw Error(ErrorCode::invalid, std::string(what) + " is longer than the limit of 1 GiB");
}

}  // namespace sdk

struct Subtask::Attempt {
  sdk::Program& program;
  std::optional<std::optional<std::string>> resumed{};  // each of these two once it has been asked
  std::optional<Instant> end{};
  double fraction_told = -1;
  Instant told_at{};
};

}  // namespace p2hp

#include "worker/shell/table_door.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "fdtp/schema/conversions.hpp"
#include "fdtp/slot/table_calls.hpp"
#include "worker/os/readable_folders.hpp"
#include "worker/shell/table_desk.hpp"

namespace p2hp::worker {

Descriptor make_pipe(const Descriptor& folder, const std::string& name, int access) {
  constexpr std::string_view failure = "cannot make a named pipe for a task";
  checked(::mkfifoat(folder.get(), name.c_str(), 0600), failure);
  Descriptor pipe(
      checked(::openat(folder.get(), name.c_str(), access | O_NONBLOCK | O_CLOEXEC), failure));
  checked(::fchmod(pipe.get(), 0666), failure);
  return pipe;
}

TableDoor::TableDoor(TableDesk& desk, fs::path folder, Description job)
    : desk_(desk), shared_(new Shared{std::move(folder), std::move(job)}) {
  make_readable_folder(shared_->path);
  shared_->folder = open_file(shared_->path, O_PATH | O_DIRECTORY);
  shared_->knocks = make_pipe(shared_->folder, table::door::knocks, O_RDWR);
  shared_->numbers = make_pipe(shared_->folder, table::door::numbers, O_RDWR);
  desk_.open(shared_);
}

TableDoor::~TableDoor() {
  turn(nullptr, std::nullopt);
  desk_.close(shared_);
  std::error_code goes_with_the_job;
  fs::remove_all(shared_->path, goes_with_the_job);
}

void TableDoor::turn(wire::Result* result, std::optional<TaskIndex> next) {
  Shared& shared = *shared_;
  const std::scoped_lock lock(shared.mutex);
  shared.present = next;
  if (shared.taker == 0 && !shared.is_awaited) return;
  if (shared.taker != 0) {
    shared.ended_with_takes =
        result != nullptr && result->failure().empty() && !shared.kept.empty();
    if (*shared.ended_with_takes) {
      result->mutable_takes()->set_taker(shared.taker);
      *result->mutable_takes()->mutable_claims() = to_wire(shared.kept);
    }
  }
  shared.taker = 0;
  shared.kept = {};
  shared.is_awaited = false;
  desk_.notice(shared_);
}

}  // namespace p2hp::worker

#include "datapool/server/backup/snapshots.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include "datapool/server/backup/record_file.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/time.hpp"

namespace p2hp::datapool {
namespace {

constexpr const char* snapshots_name = "snapshots";
constexpr const char* records_name = "records";
constexpr const char* blobs_name = "blobs";
constexpr Duration check_interval = 200ms;

void write_snapshot(const fs::path& folder, Store& store, const BlobStore& blobs) {
  fs::remove_all(folder);
  make_private_folder(folder / blobs_name);
  const std::uint64_t most_bytes = fs::space(folder).available / 2;
  for (const Digest& digest : write_record_file(store, folder / records_name, most_bytes)) {
    const fs::path link = folder / blobs_name / digest.hex();
    // A blob that is missing is the reader's to report.
    if (::link(blobs.path_of(digest).c_str(), link.c_str()) != 0 && errno != ENOENT) {
      throw os_error("cannot link " + link.string());
    }
  }
}

/// Claims share a lock on the Datapool's folder. False if there is one, or the removal failed.
bool remove_unless_claimed(const fs::path& datapool) {
  const Descriptor lock(::open(datapool.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock || ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) return false;
  std::error_code failure;
  fs::remove_all(datapool / snapshots_name, failure);
  return !failure;
}

}  // namespace

Snapshots::Snapshots(const fs::path& datapool)
    : datapool_(datapool),
      any_(!remove_unless_claimed(datapool)),
      remover_([this](const std::stop_token& stop) { remove_when_unclaimed(stop); }) {}

void Snapshots::take(const std::string& name, Store& store, const BlobStore& blobs) {
  if (name.empty() || name.size() > limits::name_bytes ||
      name.find_first_not_of("0123456789abcdef") != name.npos) {
    throw Error(ErrorCode::invalid, "a snapshot's name must be a hexadecimal number");
  }
  const std::scoped_lock lock(mutex_);
  any_ = true;
  wake_.notify_one();
  try {
    write_snapshot(datapool_ / snapshots_name / name, store, blobs);
  } catch (const StoreFailure&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(ErrorCode::failed,
                fmt::format("the Datapool cannot take a snapshot in {}: {}; after `p2hp down` a "
                            "backup needs none",
                            datapool_.string(), error.what()));
  }
}

void Snapshots::remove_when_unclaimed(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested() && wake_.wait(lock, stop, [this] { return any_; })) {
    wake_.wait_for(lock, stop, check_interval, [] { return false; });
    any_ = !remove_unless_claimed(datapool_);
  }
}

SnapshotClaim::SnapshotClaim(const fs::path& datapool)
    : folder_(datapool / snapshots_name / to_hex(random_secret())),
      lock_(open_file(datapool, O_RDONLY | O_DIRECTORY)) {
  checked(TEMP_FAILURE_RETRY(::flock(lock_.get(), LOCK_SH)), "cannot lock " + datapool.string());
}

SnapshotClaim::~SnapshotClaim() {
  std::error_code left_to_the_datapool;
  fs::remove_all(folder_, left_to_the_datapool);
}

fs::path SnapshotClaim::record_file() const {
  return folder_ / records_name;
}

fs::path SnapshotClaim::blob_folder() const {
  return folder_ / blobs_name;
}

}  // namespace p2hp::datapool

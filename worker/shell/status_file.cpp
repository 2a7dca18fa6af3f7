#include "worker/shell/status_file.hpp"

#include <fcntl.h>
#include <p2hp/error.hpp>

#include "fdtp/values/limits.hpp"

namespace p2hp::worker {
namespace {

constexpr const char* status_name = "worker/status";

}  // namespace

void write_status(const Home& home, const Status& status) {
  const fs::path draft = home / "worker/status.new";
  write_all(open_file(draft, O_WRONLY | O_CREAT | O_TRUNC).get(), status.SerializeAsString());
  fs::rename(draft, home / status_name);
}

std::optional<Status> read_status(const Home& home) {
  Status status;
  try {
    if (!status.ParseFromString(read_file(home / status_name, 16 * limits::mebibyte))) return {};
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found) throw;
  }
  return home.node_id() == status.process() ? std::optional(status) : std::nullopt;
}

}  // namespace p2hp::worker

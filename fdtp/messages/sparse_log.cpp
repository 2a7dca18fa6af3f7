#include "fdtp/messages/sparse_log.hpp"

#include <utility>

namespace p2hp {

void SparseLog::write(Instant now, const std::string& line) {
  const std::scoped_lock lock(mutex_);
  if (!lines_.take(now)) {
    ++left_out_;
    return;
  }
  const std::uint64_t before = std::exchange(left_out_, 0);
  log_(before == 0 ? line : line + " (" + std::to_string(before) + " such lines were left out)");
}

}  // namespace p2hp

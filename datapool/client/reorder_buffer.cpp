#include "datapool/client/reorder_buffer.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "fdtp/schema/job_spec.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::datapool {
namespace {

std::size_t memory_of(const wire::Result& result) {
  return weight(result) + sizeof result;
}

}  // namespace

void ReorderBuffer::add(wire::Result&& result) {
  if (result.superseded()) return;
  const TaskIndex index = result.index();
  if (!waiting_.empty() && index <= waiting_.rbegin()->first) drop(index);
  if (memory_of(result) <= memory_left_) {
    memory_left_ -= memory_of(result);
    waiting_.emplace_hint(waiting_.end(), index, std::make_unique<wire::Result>(std::move(result)));
    return;
  }
  if (!file_) {
    const fs::path path = scratch_() / "waiting-results";
    file_ = open_file(path, O_RDWR | O_CREAT | O_EXCL);
    fs::remove(path);
  }
  const std::string bytes = result.SerializeAsString();
  write_all(file_.get(), bytes);
  waiting_.emplace_hint(waiting_.end(), index, OnDisk{file_size_, bytes.size()});
  file_size_ += static_cast<off_t>(bytes.size());
}

bool ReorderBuffer::drop(TaskIndex index) {
  const auto earlier = waiting_.extract(index);
  if (!earlier) return false;
  if (const auto* in_memory = std::get_if<0>(&earlier.mapped()))
    memory_left_ += memory_of(**in_memory);
  return true;
}

wire::Result ReorderBuffer::read(const OnDisk& place) const {
  std::string bytes(place.size, '\0');
  wire::Result result;
  if (::pread(file_.get(), bytes.data(), bytes.size(), place.offset) != std::ssize(bytes) ||
      !result.ParseFromString(bytes)) {
    throw Error(ErrorCode::failed, "cannot read back a result from the disk");
  }
  return result;
}

std::vector<wire::Result> ReorderBuffer::take() {
  std::vector<wire::Result> batch;
  for (std::size_t bytes = 0; !waiting_.empty() && bytes < limits::batch_bytes;
       bytes += memory_of(batch.back())) {
    auto& [index, place] = *waiting_.begin();
    if (index > next_ && !skips_gaps_) break;
    next_ = std::max(next_, index + 1);
    if (const auto* on_disk = std::get_if<OnDisk>(&place)) {
      batch.push_back(read(*on_disk));
    } else {
      memory_left_ += memory_of(batch.emplace_back(std::move(*std::get<0>(place))));
    }
    waiting_.erase(waiting_.begin());
  }
  return batch;
}

}  // namespace p2hp::datapool

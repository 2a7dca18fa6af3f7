#include "worker/core/checkpoints.hpp"

#include <algorithm>

#include "fdtp/schema/task.hpp"

namespace p2hp::worker {
namespace {

/// A pause is also at least as long as the upload before it, which leaves half the link to others.
constexpr Duration shortest_pause = 1s;

}  // namespace

bool Checkpoints::is_on_its_way(TaskIndex index) const {
  return waiting_.contains(index) || (uploading_.contains(index) && !forgotten_.contains(index));
}

void Checkpoints::add(wire::Checkpoint&& checkpoint) {
  try {
    check_checkpoint(checkpoint);
  } catch (const Error&) {
    return visit_.release(blobs_in(checkpoint));  // a dispatcher would close the link
  }
  wire::Checkpoint& latest = waiting_[checkpoint.index()];
  visit_.release(blobs_in(latest));
  latest = std::move(checkpoint);
}

void Checkpoints::forget(const RangeSet& tasks) {
  std::erase_if(waiting_, [&](const auto& entry) {
    if (tasks.contains(entry.first)) visit_.release(blobs_in(entry.second));
    return tasks.contains(entry.first);
  });
  for (const auto& [index, checkpoint] : uploading_) {
    if (tasks.contains(index)) forgotten_.add(index);
  }
  std::erase_if(uploaded_, [&](const auto& entry) { return tasks.contains(entry.first); });
  unreported_.remove(tasks);
}

Instant Checkpoints::upload(Instant now, bool awaited) {
  if (waiting_.empty()) return never;
  const Instant due = std::max(upload_.due(), awaited ? now : pause_end_);
  if (now < due) return due;
  uploading_ = std::exchange(waiting_, {});
  std::vector<Blob> blobs;
  for (const auto& [index, checkpoint] : uploading_) append(blobs, blobs_in(checkpoint));
  upload_.under_way = true;
  upload_began_ = now;
  visit_.pc.upload(visit_.stay, visit_.job, Cargo::checkpoints, std::move(blobs));
  return never;
}

void Checkpoints::on_uploaded(Instant now, const std::optional<Error>& failure) {
  upload_.end(now, !failure);
  pause_end_ = now + std::max(shortest_pause, now - upload_began_);
  const RangeSet forgotten = std::exchange(forgotten_, {});
  for (auto& [index, checkpoint] : std::exchange(uploading_, {})) {
    const bool wanted = !forgotten.contains(index);
    if (wanted && failure && failure->retryable() && !waiting_.contains(index)) {
      waiting_[index] = std::move(checkpoint);
      continue;
    }
    visit_.release(blobs_in(checkpoint));
    if (!wanted || failure) continue;
    uploaded_[index] = std::move(checkpoint);
    unreported_.add(index);
  }
}

void Checkpoints::report(wire::JobResults& news, std::size_t& bytes) {
  while (has_news() && bytes < limits::batch_bytes) {
    const wire::Checkpoint& checkpoint = uploaded_.at(unreported_.take_lowest(1).lowest());
    bytes += checkpoint.ByteSizeLong() + 8;
    *news.add_checkpoints() = checkpoint;
  }
}

void Checkpoints::reattach() {
  for (const auto& [index, checkpoint] : uploaded_) unreported_.add(index);
}

}  // namespace p2hp::worker

#include "dispatcher/policies/locality.hpp"

#include <algorithm>
#include <utility>

#include "fdtp/schema/listing.hpp"
#include "fdtp/values/digest.hpp"
#include "fdtp/values/frames.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::dispatcher {
namespace {

/// Two generations of so many take about 12 MiB.
constexpr std::size_t entries_per_generation = 100'000;
constexpr std::size_t inputs_marked = 4;
constexpr std::size_t outputs_marked = 64;

class Largest {
 public:
  void add(const wire::Blob& blob) {
    if (blob.size() <= limits::inline_value || blob.digest().size() != Digest::size) return;
    blobs_.emplace_back(blob.size(), Mark{read_big_endian<8>(blob.digest())});
  }
  void add(const Files& files) {
    for (const wire::File& file : files) add(stored_blob(file));
  }
  std::vector<Mark> take(std::size_t most) {
    std::ranges::sort(blobs_, std::greater());
    blobs_.erase(std::unique(blobs_.begin(), blobs_.end()), blobs_.end());
    std::vector<Mark> marks;
    for (std::size_t i = 0; i < std::min(most, blobs_.size()); ++i)
      marks.push_back(blobs_[i].second);
    return marks;
  }

 private:
  std::vector<std::pair<std::uint64_t, Mark>> blobs_;
};

}  // namespace

std::vector<Mark> marks_of(const wire::JobSpec& spec) {
  Largest largest;
  largest.add(spec.files());
  for (const wire::SoftwareFolder& folder : spec.software()) largest.add(folder.files());
  return largest.take(inputs_marked);
}

std::vector<Mark> marks_of(const wire::Task& task) {
  if (!task.has_large_input() && task.files().empty()) return {};
  Largest largest;
  largest.add(task.large_input());
  largest.add(task.files());
  return largest.take(inputs_marked);
}

std::vector<Mark> marks_of(const wire::Result& result) {
  Largest largest;
  largest.add(result.files());
  return largest.take(outputs_marked);
}

void Locality::note(const std::vector<Mark>& blobs, LinkId worker) {
  for (const Mark blob : blobs) {
    if (young_.size() == entries_per_generation) old_ = std::exchange(young_, {});
    old_.erase({blob, worker});
    young_.emplace(blob, worker);
  }
}

bool Locality::holds(LinkId worker, Mark blob) const {
  return young_.contains({blob, worker}) || old_.contains({blob, worker});
}

/// The latest links come first, since earlier ones are likelier to be gone.
std::vector<LinkId> Locality::holders(Mark blob, std::size_t most) const {
  std::vector<LinkId> found;
  for (const Generation* generation : {&young_, &old_}) {
    auto entry = std::reverse_iterator(generation->upper_bound({blob, LinkId{UINT64_MAX}}));
    for (; entry != generation->rend() && entry->first == blob && found.size() < most; ++entry) {
      found.push_back(entry->second);
    }
  }
  return found;
}

}  // namespace p2hp::dispatcher

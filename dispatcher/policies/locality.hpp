#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "fdtp/schema/jobs.pb.h"
#include "fdtp/values/ids.hpp"

namespace p2hp::dispatcher {

/// The beginning of a blob's digest. A clash costs one transfer.
enum class Mark : std::uint64_t {};

/// The few largest blobs of each, the largest first, without those too small to matter.
std::vector<Mark> marks_of(const wire::JobSpec& spec);
std::vector<Mark> marks_of(const wire::Task& task);
std::vector<Mark> marks_of(const wire::Result& result);

/// Which workers have lately fetched or made which blobs. It forgets the oldest, and is a hint
/// only.
class Locality {
 public:
  void note(const std::vector<Mark>& blobs, LinkId worker);
  bool holds(LinkId worker, Mark blob) const;
  /// Some may have left since.
  std::vector<LinkId> holders(Mark blob, std::size_t most) const;

 private:
  using Generation = std::set<std::pair<Mark, LinkId>>;

  Generation young_;
  Generation old_;
};

}  // namespace p2hp::dispatcher

#pragma once

#include <future>
#include <optional>

#include "worker/shell/errands.hpp"
#include "worker/shell/orders.hpp"
#include "worker/shell/site.hpp"

namespace p2hp::worker {

/// Gets named data for a slot's subtasks, on a thread of its own, so that the slot can still end a
/// subtask that waits through an outage. The destructor breaks off what is under way.
class NameReader {
 public:
  NameReader(const Site& site, const wire::JobDescription& job, const Orders& orders);
  ~NameReader() { stop_.request_stop(); }

  /// Gives the name's content this path. The orders' bell rings once `is_done`.
  void begin(std::string name, fs::path link);
  bool is_done() const { return outcome_.wait_for(0s) == std::future_status::ready; }

  /// Throws if it has failed.
  void end();

 private:
  void read(const std::string& name, const fs::path& link);

  const Site& site_;
  transfer::Access access_;
  const Orders& orders_;
  std::stop_source stop_;
  std::unique_ptr<datapool::FileClient> datapool_;
  std::future<std::optional<wire::Failure>> outcome_;
  Errands thread_{1, site_.idle_priority};
};

}  // namespace p2hp::worker

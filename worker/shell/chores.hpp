#pragma once

#include "worker/shell/core_access.hpp"
#include "worker/shell/errands.hpp"

namespace p2hp::worker {

/// One thread for work whose failure is only logged.
class Chores {
 public:
  using Work = std::function<void()>;

  explicit Chores(CoreAccess core) : core_(core) {}

  /// `then` is told to the core, whether or not the work has failed.
  void add(Work work, Work then = {}) {
    thread_.add([this, work = std::move(work), then = std::move(then)](std::size_t) {
      core_.noting_failure(work);
      if (then) core_.tell(then);
    });
  }

  /// See `Errands::add_latest`.
  void add_latest(std::string_view topic, Work work) {
    thread_.add_latest(topic,
                       [this, work = std::move(work)](std::size_t) { core_.noting_failure(work); });
  }

 private:
  CoreAccess core_;
  Errands thread_{1};
};

}  // namespace p2hp::worker

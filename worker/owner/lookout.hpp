#pragma once

#include <pthread.h>

#include <condition_variable>
#include <csignal>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "fdtp/values/text.hpp"
#include "worker/owner/readings.hpp"

namespace p2hp::worker {

/// A look that takes longer counts as one that has failed, until it ends.
inline constexpr Duration look_limit = 2s;

/// With it a probe names what it is about to wait for: "the X server of display :0".
using Awaiting = std::function<void(std::string what)>;

/// Repeats one probe on a thread of its own, so that one that hangs holds up nothing else.
template <typename Value>
class Lookout {
 public:
  /// It must own all that it uses, for a probe that hangs outlives the lookout.
  using Probe = std::function<Value(const Awaiting&)>;

  Lookout(std::string subject, Duration interval, Probe probe) {
    shared_->interval = interval;
    thread_ = std::thread(keep_looking, shared_, std::move(subject), std::move(probe));
  }
  Lookout(const Lookout&) = delete;

  ~Lookout() {
    std::unique_lock lock(shared_->mutex);
    shared_->is_wanted = false;
    shared_->changed.notify_all();
    const bool has_ended =
        shared_->changed.wait_for(lock, 500ms, [this] { return !shared_->looking_since; });
    lock.unlock();
    has_ended ? thread_.join() : thread_.detach();
  }

  void set_interval(Duration interval) {
    const std::scoped_lock lock(shared_->mutex);
    shared_->interval = interval;
    shared_->changed.notify_all();
  }

  Reading<Value> latest() const {
    const std::scoped_lock lock(shared_->mutex);
    if (!is_overdue()) return shared_->latest;
    return {.trouble = shared_->awaited + " does not answer"};
  }

  /// Whether the first look has ended or is overdue.
  bool has_looked() const {
    const std::scoped_lock lock(shared_->mutex);
    return shared_->has_looked || is_overdue();
  }

 private:
  struct Shared {
    std::mutex mutex;
    std::condition_variable changed;
    Duration interval{};
    bool is_wanted = true;
    bool has_looked = false;
    std::optional<Instant> looking_since;
    std::string awaited;
    Reading<Value> latest{.trouble = "the worker has only just started"};
  };

  bool is_overdue() const {
    return shared_->looking_since && Clock::now() - *shared_->looking_since > look_limit;
  }

  static Reading<Value> look(const Probe& probe, Shared& shared) {
    try {
      return {probe([&](std::string what) {
        const std::scoped_lock lock(shared.mutex);
        shared.awaited = std::move(what);
      })};
    } catch (const std::exception& error) {
      return {.trouble = printable(error.what())};
    }
  }

  static void keep_looking(const std::shared_ptr<Shared>& shared, const std::string& subject,
                           const Probe& probe) {
    sigset_t signals;  // SIGPIPE above all, which a library may raise on a lost socket
    ::sigfillset(&signals);
    ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    std::unique_lock lock(shared->mutex);
    while (shared->is_wanted) {
      shared->looking_since = Clock::now();
      shared->awaited = subject;
      lock.unlock();
      Reading<Value> reading = look(probe, *shared);
      lock.lock();
      shared->latest = std::move(reading);
      shared->has_looked = true;
      shared->looking_since.reset();
      shared->changed.notify_all();
      const Instant ended = Clock::now();
      while (shared->is_wanted && Clock::now() < ended + shared->interval) {
        shared->changed.wait_until(lock, ended + shared->interval);
      }
    }
  }

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  std::thread thread_;
};

}  // namespace p2hp::worker

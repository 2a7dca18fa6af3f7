#pragma once

#include "datapool/client/caller.hpp"
#include "fdtp/identity/home.hpp"
#include "fdtp/messages/shell.hpp"

namespace p2hp::cli {

/// Tidies and closes a private pool. It ends a job that was not detached once its submitter has
/// gone, and stops the event loop when no user holds the pool and no detached job is unfinished.
class Janitor {
 public:
  Janitor(Network& network, Home home);
  Janitor(const Janitor&) = delete;

  /// Keeps the users' lock until the process exits, so that a newcomer finds the home free.
  ~Janitor() { users_lock_.release(); }

 private:
  /// The last user signals; this is for users who were killed, and for detached jobs that end.
  static constexpr Duration check_interval = 500ms;

  void look_for_users();
  void inspect_jobs(JobId after, bool busy);
  void end_job(wire::Message request);
  void stay();

  EventLoop& loop_;
  Home home_;
  datapool::Caller caller_;
  Shell shell_;
  Descriptor users_lock_;
  EventLoop::Timer timer_;
  bool inspecting_ = false;
};

}  // namespace p2hp::cli

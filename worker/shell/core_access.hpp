#pragma once

#include "fdtp/messages/shell.hpp"
#include "worker/shell/errands.hpp"

namespace p2hp::worker {

/// The way from any thread to a core on the event loop.
struct CoreAccess {
  EventLoop& loop;
  Shell& shell;

  /// Runs the event on the loop, and has the core advance after it.
  template <typename Event>
  void tell(Event event) const {
    loop.post([&its_shell = shell, event = std::move(event)] {
      event();
      its_shell.advance_soon();
    });
  }

  /// Does the work here, and logs what it throws.
  void noting_failure(const std::function<void()>& work) const {
    if (const std::optional<wire::Failure> failure = failure_in(work))
      shell.note(failure->message());
  }
};

}  // namespace p2hp::worker

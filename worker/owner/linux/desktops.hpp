#pragma once

#include <map>

#include "worker/owner/linux/desktop_list.hpp"
#include "worker/owner/linux/idle_clock.hpp"
#include "worker/owner/lookout.hpp"

namespace p2hp::worker {

/// Finds the PC's desktops, and asks each in the best way that it offers how long it has had no
/// input. Connections stay open between looks.
class DesktopProbe {
 public:
  explicit DesktopProbe(fs::path root) : root_(std::move(root)) {}

  /// Throws if logind is there and does not tell.
  Desktops look(const Awaiting& awaiting);

 private:
  struct Link {
    IdleClock clock;
    std::string way;               ///< What the clock asks.
    std::optional<Error> failure;  ///< Why there is no clock.
    Instant next_try = Instant::min();
    Duration patience = 1s;  ///< Doubles with each failure.
  };

  std::vector<GraphicalSession> ask_logind();
  void update_list();
  void open(const Desktop& desktop, Link& link, const Awaiting& awaiting) const;
  std::optional<Source> ask(const Desktop& desktop, const Awaiting& awaiting);

  fs::path root_;
  std::optional<Logind> logind_;
  std::string about_logind_;
  Instant next_listing_ = Instant::min();
  std::vector<Desktop> desktops_;
  std::map<std::string, Link> links_;
};

}  // namespace p2hp::worker

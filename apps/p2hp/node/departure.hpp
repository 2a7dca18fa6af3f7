#pragma once

#include "apps/p2hp/node/table_host.hpp"
#include "fdtp/messages/event_loop.hpp"
#include "worker/shell/service.hpp"

namespace p2hp::cli {

/// Ends the event loop when a signal asks for it, once the worker and the table have taken leave.
class Departure {
 public:
  explicit Departure(EventLoop& loop);

  /// Either may be null.
  void wait_for(worker::Service* worker, TableHost* table);

  /// The second time, it stops the loop at once.
  void begin();
  bool has_begun() const { return limit_ != never; }

 private:
  void look();

  EventLoop& loop_;
  worker::Service* worker_ = nullptr;
  TableHost* table_ = nullptr;
  Instant limit_ = never;
  EventLoop::Timer timer_{loop_, [this] { look(); }};
};

}  // namespace p2hp::cli

#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <stop_token>

#include "datapool/server/replication/replication.pb.h"
#include "fdtp/messages/network.hpp"
#include "fdtp/messages/uplink.hpp"
#include "fdtp/values/pool_clock.hpp"

namespace p2hp::replication {

/// A site's links to the others. It sends on the one that it dials, and hears on the one that they
/// dial. Heartbeats come from the event loop, so a slow disk does not look like a dead PC. Notes
/// that cannot be delivered are dropped: Berkeley DB asks again for what it lacks.
///
/// Every public call is for any thread.
class SiteLinks : public Network::Port {
 public:
  struct Arrival {
    std::string from;
    Instant when;
    /// None if its link was lost.
    std::optional<Frame> frame;
  };

  SiteLinks(Network& network, wire::Endpoint own);

  /// These get what is for all. Another site is answered for as long as it speaks. Until the first
  /// call nobody is heard.
  void keep(const std::vector<wire::Endpoint>& sites);

  /// What frames say from now on. Once the term is stopped they claim no role, however long the
  /// site's thread takes to say so itself.
  void stand(Standing standing, const std::optional<PoolClock>& clock, std::stop_token term);

  /// An empty name stands for all. The note waits for `flush`, or for a frame to fill.
  void add(const std::string& to, Note&& note);
  /// Sends the notes that wait.
  void flush();
  /// Sends a frame, even without notes.
  void tell(const std::string& to);

  /// Waits until something has arrived, the time has come, or `wake` is called.
  std::vector<Arrival> take(Instant until, const std::stop_token& stop);
  void wake();

 private:
  struct Line {
    Frame unsent;
    std::size_t unsent_bytes = 0;
    Addresses addresses;
    bool is_kept = false;
    bool said_addresses = false;  // which then count for more than those in the records
    Instant heard{};
  };

  void on_message(const Link& from, wire::Message&& message) override;
  void on_link_lost(LinkId link, const Error& why) override;
  void send_frame(const std::string& to, Line& line);
  void beat();

  EventLoop& loop_;
  const wire::Endpoint own_;

  // The loop's alone.
  std::map<std::string, Uplink> uplinks_;
  std::map<std::string, LinkId> incoming_;
  EventLoop::Timer timer_;

  std::mutex mutex_;
  std::condition_variable_any arrived_;
  bool is_open_ = false;
  std::map<std::string, Line> lines_;
  Standing standing_;
  std::optional<PoolClock> clock_;
  std::stop_token term_;
  std::vector<Arrival> inbox_;
  std::size_t inbox_bytes_ = 0;
  bool woken_ = false;
};

}  // namespace p2hp::replication

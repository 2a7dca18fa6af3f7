#pragma once

#include <optional>

#include "fdtp/messages/backoff.hpp"
#include "fdtp/messages/core.hpp"

namespace p2hp {

/// A link that a core keeps up by dialling again whenever it is lost.
class Uplink {
 public:
  /// It dials nobody until it is aimed.
  Uplink(wire::Role role, std::uint64_t seed) : role_(role), backoff_(seed) {}

  static Uplink to_datapool(std::uint64_t seed);

  /// Says where to dial, or nowhere. Returns true if that closed a link to somewhere else.
  bool aim(const std::optional<wire::Endpoint>& target, Outbox& out);

  /// Aims at the monitor that leads, likewise.
  bool follow_leader(const wire::Directory& directory, Outbox& out);

  /// Returns true if a new link was opened, on which the caller now says what it has to.
  bool dial_if_due(Instant now, Outbox& out);

  /// Returns true if the link is this one.
  bool answered(LinkId link, const wire::Message& message);
  bool lost(Instant now, LinkId link);
  /// Also logs the reason, unless it is the same as the last time.
  bool lost(Instant now, LinkId link, const Error& why, Outbox& out);

  void send(wire::Message&& message, Outbox& out) const { out.send(link_, std::move(message)); }
  /// Sends a request as a new call, and returns that. Calls ascend from link to link.
  std::uint64_t ask(wire::Message&& request, Outbox& out) {
    request.set_call(new_call());
    send(std::move(request), out);
    return last_call_;
  }
  std::uint64_t new_call() { return ++last_call_; }
  std::uint64_t last_call() const { return last_call_; }

  /// Closes the link, to dial again at once.
  void hang_up(Outbox& out);
  LinkId link() const { return link_; }
  bool is_open() const { return link_ != LinkId::none; }

  /// When `dial_if_due` has something to do.
  Instant due() const { return is_open() || !target_ ? never : next_dial_; }

 private:
  wire::Role role_;
  Backoff backoff_;
  std::optional<wire::Endpoint> target_;
  LinkId link_ = LinkId::none;
  Instant next_dial_{};
  std::uint64_t last_call_ = 0;
  std::string last_complaint_;
};

}  // namespace p2hp

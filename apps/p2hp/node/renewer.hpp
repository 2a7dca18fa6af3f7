#pragma once

#include <thread>

#include "fdtp/identity/home.hpp"
#include "fdtp/messages/network.hpp"

namespace p2hp::cli {

/// Renews the certificates of a running node when they are due, on a thread of its own. New
/// connections then show the new ones.
class Renewer {
 public:
  Renewer(Home home, wire::NodeSettings settings, TlsContext& tls, Log log);

 private:
  void keep_renewing(const std::stop_token& stop);
  void renew(const wire::Member& member, const std::stop_token& stop);

  Home home_;
  wire::NodeSettings settings_;
  TlsContext& tls_;
  Log log_;
  std::jthread thread_;
};

}  // namespace p2hp::cli

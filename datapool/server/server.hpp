#pragma once

#include <memory>

#include "fdtp/messages/network.hpp"
#include "fdtp/posix/files.hpp"

namespace p2hp::datapool {

/// The Datapool role: its folder, its database, its writer and its file server.
class Server {
 public:
  /// Opens or creates the store in the folder, and recovers it. The caller holds the home's lock.
  /// `own` is its name, and where others are told to find it.
  Server(Network& network, const fs::path& folder, const Identity& authority,
         const wire::Endpoint& own);
  ~Server();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace p2hp::datapool

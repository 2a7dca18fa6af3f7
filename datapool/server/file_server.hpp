#pragma once

#include <atomic>
#include <list>
#include <thread>

#include "datapool/blobs/blob_store.hpp"
#include "datapool/server/writer.hpp"

namespace p2hp::datapool {

/// Serves the Datapool's data channels, each on a thread of its own, so that neither a slow peer
/// nor the disk holds up anything else. The ledger says who may move what.
class FileServer {
 public:
  FileServer(Network& network, Writer& writer, const BlobStore& blobs);

 private:
  struct Client {
    std::atomic<bool> gone = false;
    std::jthread thread;
  };

  void take(TlsStream stream);

  Writer& writer_;
  const BlobStore& blobs_;
  std::list<Client> clients_;
};

}  // namespace p2hp::datapool

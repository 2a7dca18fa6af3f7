#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <string>
#include <thread>

#include "datapool/blobs/blob_store.hpp"
#include "datapool/server/writer.hpp"
#include "fdtp/messages/sparse_log.hpp"

namespace p2hp::datapool {

/// Serves the Datapool's data channels, each on a thread of its own, so that neither a slow peer
/// nor the disk holds up anything else. The ledger says who may move what.
class FileServer {
 public:
  FileServer(Network& network, Writer& writer, const BlobStore& blobs);

 private:
  struct Client {
    std::string member;
    std::mutex mutex;
    int socket = -1;  // while it is open
    std::atomic<bool> gone = false;
    std::jthread thread;
  };

  void take(TlsStream stream);
  void serve(Client& client, TlsStream stream, const std::stop_token& stop);
  void cut(const std::string& member);

  Writer& writer_;
  const BlobStore& blobs_;
  SparseLog log_;
  std::list<Client> clients_;
};

}  // namespace p2hp::datapool

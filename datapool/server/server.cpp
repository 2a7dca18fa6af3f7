#include "datapool/server/server.hpp"

#include "datapool/server/file_server.hpp"
#include "datapool/server/ledger/ledger.hpp"
#include "datapool/server/store/berkeley_store.hpp"
#include "datapool/server/store/format.hpp"

namespace p2hp::datapool {
namespace {

class ThisMachine : public Host {
 public:
  ThisMachine(Identity authority, const BlobStore& blobs, const DiskReserve& reserve)
      : authority_(std::move(authority)), blobs_(blobs), reserve_(reserve) {}

  Date date() override {
    return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  }
  std::string make_secret() override { return random_secret(); }
  std::string certify(const Peer& member, std::string_view public_key) override {
    return issue_certificate(authority_, member, public_key);
  }
  bool has_blob(const Blob& blob) override { return blobs_.has(blob); }
  void remove_blob(const Digest& digest) override { blobs_.remove(digest); }
  void remove_abandoned_uploads() override { blobs_.remove_partials(24h); }
  std::uint64_t room() override { return reserve_.room(); }

 private:
  Identity authority_;
  const BlobStore& blobs_;
  const DiskReserve& reserve_;
};

}  // namespace

struct Server::Parts {
  Parts(Network& network, const fs::path& folder, const Identity& authority,
        const wire::Endpoint& own)
      : reserve(folder),
        blobs(folder),
        store(open_berkeley_store(folder / "records", reserve)),
        machine(authority, blobs, reserve),
        ledger(*store, machine, own),
        writer(network, ledger),
        files(network, writer, blobs) {}

  DiskReserve reserve;
  BlobStore blobs;
  std::unique_ptr<Store> store;
  ThisMachine machine;
  Ledger ledger;
  Writer writer;
  FileServer files;
};

Server::Server(Network& network, const fs::path& folder, const Identity& authority,
               const wire::Endpoint& own) {
  claim_format(folder);
  parts_ = std::make_unique<Parts>(network, folder, authority, own);
}

Server::~Server() = default;

}  // namespace p2hp::datapool

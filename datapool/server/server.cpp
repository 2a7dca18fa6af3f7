#include "datapool/server/server.hpp"

#include "datapool/server/file_server.hpp"
#include "datapool/server/ledger/ledger.hpp"
#include "datapool/server/this_machine.hpp"

namespace p2hp::datapool {

struct Server::Parts {
  Parts(Network& network, const fs::path& folder, const Identity& authority,
        const wire::Endpoint& own)
      : machine(folder, authority),
        ledger(machine.store(), machine, own),
        writer(network, ledger),
        files(network, writer, machine.blobs()) {}

  ThisMachine machine;
  Ledger ledger;
  Writer writer;
  FileServer files;
};

Server::Server(Network& network, const fs::path& folder, const Identity& authority,
               const wire::Endpoint& own)
    : parts_(std::make_unique<Parts>(network, folder, authority, own)) {}

Server::~Server() = default;

}  // namespace p2hp::datapool

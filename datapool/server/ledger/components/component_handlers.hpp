#pragma once

#include "datapool/server/ledger/handlers.hpp"

/// The requests of the built-in components, each in a file of its own.
namespace p2hp::datapool {

Handlers event_handlers();
Handlers service_handlers();
Handlers node_handlers();
Handlers worker_group_handlers();
Handlers queue_handlers();
Handlers account_handlers();

}  // namespace p2hp::datapool

#pragma once

#include "datapool/server/ledger/handlers.hpp"

/// The Datapool's part in the table: its secret and placement, members' cards, the list of
/// gateways, and workers' passes. No value of the table comes here.
namespace p2hp::datapool::table_charter {

Handlers handlers();

}  // namespace p2hp::datapool::table_charter

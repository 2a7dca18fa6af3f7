#pragma once

#include "datapool/server/ledger/handlers.hpp"

/// The process manager's control messages that list, signal and reap.
namespace p2hp::datapool::group_control {

Handlers handlers();

}  // namespace p2hp::datapool::group_control

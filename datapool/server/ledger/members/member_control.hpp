#pragma once

#include "datapool/server/ledger/handlers.hpp"

/// The control messages about invitations and members.
namespace p2hp::datapool::member_control {

Handlers handlers();

}  // namespace p2hp::datapool::member_control

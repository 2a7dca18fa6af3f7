#pragma once

#include "datapool/server/ledger/handlers.hpp"

/// Tokens, with which a user's programs use the pool over HTTPS. Only a token's digest is kept.
namespace p2hp::datapool::tokens {

Handlers handlers();

}  // namespace p2hp::datapool::tokens

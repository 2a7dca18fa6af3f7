#pragma once

#include "datapool/server/ledger/books.hpp"

/// A cluster sends workers by the thousand that never come back. Kept for ever, their names would
/// swell the list of revocations that every node gets.
namespace p2hp::datapool::temporary_workers {

/// Erases those whose certificates have expired, but for the excluded. Their volunteers keep the
/// credit.
void forget_expired(Books& books);

}  // namespace p2hp::datapool::temporary_workers

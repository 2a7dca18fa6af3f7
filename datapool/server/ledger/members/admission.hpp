#pragma once

#include "datapool/server/ledger/books.hpp"

/// How a PC or a user gets a name in the pool, and a certificate for it.
namespace p2hp::datapool::admission {

/// A name that is taken, by a member or by the Datapool's own node, gets a number added.
wire::Joined join(Books& books, const wire::Join& request);
wire::Joined clone(Books& books, const Peer& original, const wire::Clone& request);
wire::Joined renew(Books& books, const Peer& member, const wire::Renew& request);

}  // namespace p2hp::datapool::admission

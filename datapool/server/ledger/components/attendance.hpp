#pragma once

#include "datapool/server/ledger/books.hpp"
#include "fdtp/schema/management.pb.h"

/// Which worker is attached to which dispatcher, as lately as the dispatchers have told. It is
/// stored so that events tell of each change once, through restarts and repeats.
namespace p2hp::datapool::attendance {

void record(Books& books, const std::string& dispatcher, const wire::RollCall& call);

/// For a dispatcher that is fenced.
void forget(Books& books, const std::string& dispatcher);

}  // namespace p2hp::datapool::attendance

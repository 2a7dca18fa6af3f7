#pragma once

#include "datapool/server/ledger/books.hpp"
#include "fdtp/schema/claims.pb.h"

/// Who gets which of the keys that seal the table's values.
namespace p2hp::datapool::table_keys {

/// A user gets the secret of a space of theirs, and so does a worker of a job that has its own.
/// Any other job's worker gets only the keys of the names that it asks for.
wire::TableKeys hand_out(Books& books, const Peer& member, const wire::GetTableKeys& request);

}  // namespace p2hp::datapool::table_keys

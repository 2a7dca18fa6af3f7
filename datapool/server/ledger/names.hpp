#pragma once

#include "datapool/server/ledger/books.hpp"
#include "fdtp/schema/data.pb.h"

/// Files and folders that a user keeps under names of their own.
namespace p2hp::datapool::names {

void put(Books& books, const Peer& user, const wire::PutName& request);
wire::Listing get(Books& books, const Peer& user, const std::string& name);
void remove(Books& books, const Peer& user, const wire::RemoveName& request);
wire::NameList list(Books& books, const Peer& user, const std::string& after);

}  // namespace p2hp::datapool::names

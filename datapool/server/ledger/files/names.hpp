#pragma once

#include "datapool/server/ledger/files/references.hpp"
#include "fdtp/schema/data.pb.h"

/// Files and folders that a user keeps under names of their own.
namespace p2hp::datapool::names {

void put(Books& books, const Peer& user, const wire::PutName& request);
/// The file's path is the name. It never throws for lack of room, so that its result is recorded.
void put_for_task(Books& books, const std::string& owner, const wire::File& file);

wire::Listing get(Books& books, const Peer& user, const std::string& name);
/// For a subtask of the job: the file that a name holds, which the account may then read.
wire::Blob look_up(Books& books, const references::Account& account, JobId job,
                   const std::string& name);

void remove(Books& books, const Peer& user, const wire::RemoveName& request);
wire::NameList list(Books& books, const Peer& user, const std::string& after);

}  // namespace p2hp::datapool::names

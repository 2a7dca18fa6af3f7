#pragma once

#include "datapool/server/ledger/books.hpp"
#include "fdtp/schema/members.pb.h"

/// Invitations, and those who have joined by one.
namespace p2hp::datapool::members {

void invite(Books& books, const wire::Invite& request);

/// A name that is taken, by a member or by the Datapool's own node, gets a number added.
wire::Joined join(Books& books, const wire::Join& request, const std::string& own_name);

/// Notes a member who joined after the backup that this store was restored from, so that nobody
/// else is given its name.
void recognise(Books& books, const Peer& member, const std::string& own_name);

/// Also for a name that it does not know, since a restored store lacks those who joined later.
/// Such a name is an error only where nothing has ever been restored.
void revoke(Books& books, const std::string& name, const std::string& own_name);
bool is_revoked(Books& books, const std::string& name);
std::vector<std::string> revoked_names(Books& books);

/// Every worker that has joined and is not revoked, by name alone.
wire::WorkerList workers(Books& books);

void forget_old_invitations(Books& books);

}  // namespace p2hp::datapool::members

#pragma once

#include "datapool/server/ledger/books.hpp"
#include "fdtp/schema/members.pb.h"

/// Invitations, and those who have joined by one.
namespace p2hp::datapool::members {

void invite(Books& books, const wire::Invite& request);

/// A name that is taken, by a member or by the Datapool's own node, gets a number added.
wire::Joined join(Books& books, const wire::Join& request, const std::string& own_name);

/// Every worker that has joined, by name alone.
wire::WorkerList workers(Books& books);

void forget_old_invitations(Books& books);

}  // namespace p2hp::datapool::members

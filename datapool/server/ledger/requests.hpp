#pragma once

#include "datapool/server/ledger/books.hpp"
#include "fdtp/messages/envelope.hpp"

namespace p2hp::datapool {

/// Throws unless the sender's role may make the request. Returns whom the request is for: the
/// member that a monitor or the file server names, or else the sender.
Peer authorise(const Peer& sender, const wire::Message& request);

/// Carries out an authorised request that needs nothing but the books, and returns its answer.
/// Empty, with the request unchanged, if it has to wait for its job to change.
std::optional<wire::Message> answer(Books& books, const Peer& member, wire::Message& request);

/// Whether it is one of the small requests by which people look at the pool.
bool is_question(const wire::Message& request);

/// The job that a request waits for.
JobId awaited_job(const wire::Message& request);

}  // namespace p2hp::datapool

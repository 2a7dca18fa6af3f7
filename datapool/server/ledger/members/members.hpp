#pragma once

#include "datapool/server/ledger/books.hpp"

/// Those who have joined the pool.
namespace p2hp::datapool::members {

/// With its volunteer filled in. One that the store does not know has the least trust.
record::Member find(Books& books, const std::string& name);

inline bool is_temporary(const record::Member& member) {
  return member.temporary_until() != 0;
}

/// An event about the member. Users see the workers, but not one another.
void tell(Books& books, const std::string& kind, const record::Member& member,
          const std::string& what);

/// Throws for the pool's own server or owner. `action` completes "... cannot".
void require_other(Books& books, const std::string& name, const std::string& action);

void leave(Books& books, const Peer& member);

/// Notes a member who joined after the backup that this store was restored from, so that nobody
/// else is given its name.
void recognise(Books& books, const Peer& member);

/// Also for a name that it does not know, since a restored store lacks those who joined later.
/// Such a name is an error only where nothing has ever been restored.
wire::Revoked revoke(Books& books, const std::string& name);

/// Their clones go with them; otherwise a member could outlive its revocation by making one.
wire::Revoked revoke_all(Books& books, std::vector<std::string> names);

bool is_revoked(Books& books, const std::string& name);
std::vector<std::string> revoked_names(Books& books);

/// Without the revoked, and sorted. The pool's owner is a user, and its server may be a worker.
std::vector<std::string> user_names(Books& books);
std::vector<std::string> worker_names(Books& books);
bool is_worker(Books& books, const std::string& name);

wire::Standing standing_of(Books& books, const std::string& worker);
/// The same, each with the settings of its groups.
wire::Standings standings_of(Books& books, const std::vector<std::string>& workers);

/// Every worker that has joined and is not revoked, with its standing.
wire::WorkerList workers(Books& books);

}  // namespace p2hp::datapool::members

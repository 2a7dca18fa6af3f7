#pragma once

#include "datapool/server/ledger/jobs/job_book.hpp"
#include "fdtp/schema/claims.pb.h"

/// Who takes which of the table's values. A value that has been offered is in exactly one place:
/// queued in its line, held by one claim, or taken for good. Every call is safe to repeat.
namespace p2hp::datapool::claims {

using State = wire::ClaimAnswer::State;

/// The beginning of the keys of a taker's claims.
std::string prefix_of(const wire::Taker& taker);

State inspect(Books& books, const wire::LinedValue& value);

/// A later turn is further back in the line. Returns the state before.
State offer(Books& books, const wire::LinedValue& value, std::uint64_t turn);

/// Empty if the line is.
std::optional<wire::LinedValue> claim(Books& books, const Peer& member,
                                      const wire::ClaimCall& call);

/// Whether that claim has the value for good now.
bool keep(Books& books, const Peer& member, const wire::ClaimCall& call);

/// The values go back to where they were in their lines.
void give_back(Books& books, const Peer& member, const wire::ClaimCall& call);
void give_back_all(Books& books, std::string_view prefix);

/// Whether the taker holds a value, and is that member's.
bool holds_any(Books& books, const Peer& member, const wire::Taker& taker);

std::set<std::string> all_takers(Books& books);

bool job_has_any(Books& books, JobId job);

/// Whether the result's task is open, and its attempt does not hold all that it took any more.
bool have_lapsed(Books& books, JobBook& job, const std::string& dispatcher,
                 const wire::Result& result);

/// For a result that is being recorded: what it took becomes final if it succeeded, and what other
/// attempts at its task hold comes back.
void conclude(Books& books, JobId job, const wire::Result& result);

/// Forgets some values that the table cannot have any more. Returns where to go on, if it has not
/// reached the end; an empty text is the beginning.
std::optional<std::string> forget_expired(Books& books, const std::string& from);

}  // namespace p2hp::datapool::claims

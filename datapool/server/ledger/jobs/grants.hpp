#pragma once

#include "datapool/server/ledger/books.hpp"
#include "fdtp/schema/scheduling.pb.h"

/// The monitor's lease, the dispatchers' epochs, and the tasks that each dispatcher holds.
/// Every write presents its lease or epoch, and throws `ErrorCode::stale` if that is superseded.
namespace p2hp::datapool::grants {

/// Makes this a store that no peer has met before.
void begin_incarnation(Books& books);

/// Fences every earlier leader.
wire::Leadership begin_lease(Books& books);

wire::Registered enrol(Books& books, const wire::Enrol& request);
void fence(Books& books, const wire::Fence& request);

/// An offer to a dispatcher whose epoch has changed, or of a job that has ended, is passed over.
wire::GrantsMade make(Books& books, const wire::MakeGrants& request);

wire::Grant claim(Books& books, const std::string& dispatcher, const wire::Claim& request);
void release(Books& books, const std::string& dispatcher, const wire::Release& request);

wire::Grant grant_of(const std::string& dispatcher, Epoch epoch, JobId job, const RangeSet& tasks);

void require_lease(Books& books, Epoch lease);
void require_epoch(Books& books, const std::string& dispatcher, Epoch epoch);

}  // namespace p2hp::datapool::grants

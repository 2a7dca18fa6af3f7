#pragma once

#include <vector>

#include "datapool/server/ledger/books.hpp"

/// What turns records from a backup into a store that peers may meet, who have seen later ones.
namespace p2hp::datapool::restoration {

/// What must not be forgotten of the store that a restore replaces.
struct LaterFacts {
  std::vector<record::Member> members;
  std::vector<std::string> revoked;
  std::vector<std::string> excluded;
  JobId last_job{};
};

struct Outcome {
  std::vector<wire::Member> members;  ///< Without the revoked.
  std::vector<std::string> revoked;
  std::vector<JobId> cancelled;  ///< They were open, so tasks of theirs may be lost.
};

LaterFacts later_facts(Books& books);

/// Begins an incarnation in which no earlier epoch, ticket, upload or invitation counts, and no job
/// gets an id that one has had since the backup, whose age is given.
Outcome restart(Books& books, std::chrono::milliseconds age, const LaterFacts& later);

}  // namespace p2hp::datapool::restoration

#pragma once

#include "datapool/server/ledger/jobs/job_book.hpp"

/// One step's outputs as a later one's inputs. Only references are made; no file moves.
namespace p2hp::datapool::feeds {

/// Gives the step its shared files, and its tasks if it has one for each file. If those cannot be
/// its inputs, it changes nothing and says why.
std::optional<std::string> give(Books& books, JobBook& step);

}  // namespace p2hp::datapool::feeds

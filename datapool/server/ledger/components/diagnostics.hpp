#pragma once

#include "datapool/server/ledger/jobs/job_book.hpp"

/// The jobs that must succeed on workers before they are readmitted. Each is a process group of
/// the pool's owner.
namespace p2hp::datapool::diagnostics {

/// It needs the sandbox, a shell, the disk and arithmetic to work.
inline const std::string built_in =
    "seq 200000 > numbers && [ \"$(cksum < numbers)\" = '3581800518 1288895' ]";

/// Throws unless it can be a diagnostic's line.
void check(const std::string& line);

/// For those of the workers that wait for theirs.
void start(Books& books, const std::vector<std::string>& workers);

void on_result(Books& books, JobBook& job, const wire::Result& result);

/// The workers on which it has had no result stay out of service.
void on_end(Books& books, JobBook& job);

}  // namespace p2hp::datapool::diagnostics

#pragma once

#include <map>

#include "apps/p2hp/follow/failure_groups.hpp"
#include "apps/p2hp/follow/outputs.hpp"
#include "apps/p2hp/follow/shortfall.hpp"
#include "datapool/client/lookout.hpp"

/// Jobs as tables and as JSON, on standard output.
namespace p2hp::cli {

/// Of unfinished steps, as far as they are known.
using Explanations = std::map<JobId, wire::Explanation>;

void report_jobs(const std::vector<Chain>& jobs, const Explanations& explanations, bool json);

/// JSON, or else a line on standard error.
void report_job(const Chain& job, bool json);

/// JSON: the job, what each of its steps lacks, and what became of the outputs.
void report_delivery(const Chain& job, const std::vector<Shortfall>& shortfalls,
                     const Outputs& outputs);

/// JSON: `{"id": 7, "retried": 3}` and `{"removed": [7]}`.
void report_retry(JobId job, std::uint64_t tasks);
void report_removal(const std::vector<JobId>& jobs);

/// JSON for `why`.
void report_reasons(const Chain& job, const std::optional<wire::Explanation>& explanation,
                    const std::vector<std::string>& reasons,
                    const std::vector<FailureGroup>& failures);

/// Each is one line of JSON, for a command that reports as things happen.
std::string progress_event(const Chain& job, const datapool::Lookout* lookout);
std::string failure_event(const wire::JobStatus& step, const wire::Result& result);
std::string log_event(const wire::JobStatus& step, TaskIndex index, const char* stream,
                      const std::string& text);

}  // namespace p2hp::cli

#pragma once

#include <cstdint>

#include "fdtp/schema/inquiry.pb.h"

/// Whether a PC, as its heartbeat describes it, meets a job's needs.
namespace p2hp::dispatcher {

enum class Fit { yes, no, undecided };

/// Whether its owner keeps it from computing for now. It is judged as it is at other times.
bool is_resting(const wire::WorkerHeartbeat& pc);
std::uint64_t usual_slots(const wire::WorkerHeartbeat& pc);

/// What its tasks may use in all; 0 if it has not measured itself.
std::uint64_t offered_memory(const wire::WorkerHeartbeat& pc);

/// A PC that `has_files` needs no more room for the job's shared files. What it lacks is added to
/// `obstacles`, if that is given.
Fit fit(const wire::JobTerms& terms, const wire::WorkerHeartbeat& pc, bool has_files,
        wire::Explanation* obstacles = nullptr);

/// How many of the PC's slots a task takes; more than it has if it is too small.
std::uint64_t width(const wire::Needs& needs, std::uint64_t memory_bytes,
                    const wire::WorkerHeartbeat& pc);

inline std::uint64_t width(const wire::Needs& needs, const wire::WorkerHeartbeat& pc) {
  return width(needs, needs.memory_bytes(), pc);
}

}  // namespace p2hp::dispatcher

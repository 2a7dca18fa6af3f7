#pragma once

#include <string>

#include "fdtp/schema/members.pb.h"

/// How the pool's reports speak of a worker.
namespace p2hp::cli {

struct RestWords {
  const char* name;  ///< For programs; empty if it does not rest.
  const char* why;
};

RestWords rest_of(const wire::WorkerHeartbeat& heartbeat);

const char* trust_name(wire::Trust trust);

/// The slots that it offers when it does not rest.
unsigned usual_slots(const wire::WorkerHeartbeat& heartbeat);

/// What it is running and for whom, or why it runs nothing.
std::string activity_of(const wire::WorkerStatus& worker);

}  // namespace p2hp::cli

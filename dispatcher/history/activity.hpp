#pragma once

#include "dispatcher/roster.hpp"

namespace p2hp::dispatcher {

/// The domain's timelines, throughput or counts, if that is what the monitor asks for.
std::optional<wire::Message> tell_activity(Roster& roster, const wire::Message& question);

}  // namespace p2hp::dispatcher

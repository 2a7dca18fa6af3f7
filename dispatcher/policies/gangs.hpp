#pragma once

#include "dispatcher/roster.hpp"

/// The process groups that are gangs. A worker gets all its ranks of one at once, and gangs get
/// each worker in the order of their ids, so the oldest waits only for what ends by itself. A
/// younger one that has got in before is told so, and its user withdraws it unless it has started.
namespace p2hp::dispatcher::gangs {

/// How many of the worker's slots so many ranks take.
std::uint64_t slots_for(const Worker& worker, const Job& job, std::uint64_t ranks);
/// Whether the job is a gang with more ranks for the worker than may share its slots.
bool is_too_crowded(const Worker& worker, const Job& job);

/// Gives ranks to the workers that have room for them, and keeps other tasks from those that lack
/// it.
void seat(Roster& roster, Outbox& out);

/// If the monitor's message is a `FollowGang`: passes it on to the workers, and returns the answer.
std::optional<wire::Message> answer_call(Roster& roster, const wire::Message& message, Outbox& out);

/// Says whether the worker's message is its `GangNews`, and then takes it.
bool take_news(Roster& roster, LinkId worker, const wire::Message& message);

/// For a time in which no user's call can come.
void excuse_users(Roster& roster);
/// Whether its user has gone. Call it at least once a second.
bool is_abandoned(Instant now, Gang& gang);

}  // namespace p2hp::dispatcher::gangs

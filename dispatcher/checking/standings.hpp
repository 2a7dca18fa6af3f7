#pragma once

#include "dispatcher/roster.hpp"

/// The domain's copy of what the Datapool knows of its workers, with what it has yet to tell it.
namespace p2hp::dispatcher::standings {

/// The Datapool's answer. It is passed on to the worker.
void learn(Roster& roster, const wire::Standing& standing, Outbox& out);
void follow(Roster& roster, const wire::Directory& directory);
void read_all_anew(Roster& roster);

void note_agreement(Roster& roster, const std::string& worker);

/// Excludes the worker here and now. False if it is so already; else the Datapool must be told.
bool accuse(Roster& roster, const std::string& worker);
void on_accusation_recorded(Roster& roster, const std::string& worker);

/// For another store, which may know other workers by these names.
void forget_all(Roster& roster);

}  // namespace p2hp::dispatcher::standings

#include "dispatcher/checking/standings.hpp"

#include "dispatcher/policies/withholding.hpp"

namespace p2hp::dispatcher::standings {
namespace {

/// Says whether that is news.
bool set_excluded(Roster& roster, const std::string& worker, bool excluded) {
  Reputation& reputation = roster.reputations[worker];
  excluded = excluded || reputation.is_accused;
  if (excluded == reputation.standing.excluded()) return false;
  reputation.standing.set_excluded(excluded);
  if (excluded) {
    roster.excluded.insert(worker);
    roster.newly_excluded.insert(worker);
  } else {
    roster.excluded.erase(worker);
  }
  return true;
}

}  // namespace

void learn(Roster& roster, const wire::Standing& standing, Outbox& out) {
  set_excluded(roster, standing.worker(), standing.excluded());
  wire::Standing& known = roster.reputations[standing.worker()].standing;
  const bool excluded = known.excluded();
  known = standing;
  known.set_excluded(excluded);
  if (Worker* worker = roster.find(standing.worker())) {
    out.send(worker->link, wrap(known));
    withholding::follow_standing(roster, *worker, out);
  }
}

void follow(Roster& roster, const wire::Directory& directory) {
  const std::set<std::string> excluded(directory.excluded().begin(), directory.excluded().end());
  std::set<std::string> concerned = roster.excluded;
  concerned.insert(excluded.begin(), excluded.end());
  for (const std::string& name : concerned) {
    if (set_excluded(roster, name, excluded.contains(name))) roster.unread_standings.insert(name);
  }
}

void read_all_anew(Roster& roster) {
  for (const auto& [name, reputation] : roster.reputations) roster.unread_standings.insert(name);
}

void note_agreement(Roster& roster, const std::string& worker) {
  wire::Standing& standing = roster.reputations[worker].standing;
  standing.set_agreed(standing.agreed() + 1);
}

bool accuse(Roster& roster, const std::string& worker) {
  if (!set_excluded(roster, worker, true)) return false;
  roster.reputations[worker].is_accused = true;
  return true;
}

void on_accusation_recorded(Roster& roster, const std::string& worker) {
  roster.reputations[worker].is_accused = false;
  roster.unread_standings.insert(worker);
}

void forget_all(Roster& roster) {
  for (auto& [name, reputation] : roster.reputations) {
    reputation.standing.Clear();
    reputation.is_accused = false;
  }
  roster.excluded.clear();
  roster.newly_excluded.clear();
}

}  // namespace p2hp::dispatcher::standings

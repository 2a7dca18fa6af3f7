#include "apps/p2hp/volunteer/situation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "apps/p2hp/node/service_unit.hpp"
#include "fdtp/control/text.hpp"
#include "fdtp/schema/conversions.hpp"
#include "fdtp/schema/node_state.hpp"
#include "worker/owner/decision.hpp"
#include "worker/shell/status_file.hpp"

namespace p2hp::cli {
namespace {

using Explanation = std::pair<std::string, std::string>;

/// A worker's file may lag so far behind its start or `p2hp pause`.
constexpr Duration longest_lag = 1s;

std::optional<worker::Status> current_status(const Home& home) {
  for (const Instant limit = Clock::now() + longest_lag;; std::this_thread::sleep_for(20ms)) {
    std::optional<worker::Status> status = worker::read_status(home);
    const bool is_current =
        status && !status->dispatcher().empty() &&
        (status->rest() == wire::WorkerHeartbeat::PAUSED) == worker::read_pause(home).has_value();
    if (is_current || Clock::now() >= limit) return status;
  }
}

/// Such a rest ends by itself, so a lost connection is the greater news.
bool rests_for_now(const worker::Status& status) {
  using Beat = wire::WorkerHeartbeat;
  return status.rest() == Beat::OWNER_ACTIVE || status.rest() == Beat::CPU_BUSY ||
         status.rest() == Beat::ON_BATTERY || status.rest() == Beat::OUT_OF_HOURS;
}

std::string lack_of_work(const Home& home) {
  constexpr const char* lack = "the pool has no work for this PC";
  const std::vector<std::string> users = worker::read_preferences(home).users;
  if (users.empty()) return lack;
  return fmt::format("{}, which runs only the jobs of {}; see `p2hp prefs users`", lack,
                     fmt::join(users, ", "));
}

Explanation explain(const worker::Status& status, const Home& home) {
  const std::string log =
      "; see its log, which `--detach` keeps in " + (home / "p2hp.log").string();
  if (!status.denial().empty()) {
    return {"refused", "the pool refuses this PC: " + status.denial() +
                           "; `p2hp leave`, then `p2hp join TOKEN`"};
  }
  if (status.duplicated()) {
    return {"duplicated", "another PC has this one's certificate, so this one enrols anew" + log};
  }
  if (status.excluded()) {
    return {"excluded",
            "this PC's results differed from others'; test its hardware, then ask the pool's owner "
            "for `p2hp readmit`"};
  }
  const std::string cut_off =
      "it cannot reach the pool, or the pool has no dispatcher, and it goes on trying" + log;
  if (status.dispatcher().empty() && rests_for_now(status)) {
    return {"disconnected", cut_off + "; it also rests: " + status.why()};
  }
  if (status.rest() != wire::WorkerHeartbeat::NONE) {
    return {in_lower_case(wire::WorkerHeartbeat::Rest_Name(status.rest())), status.why()};
  }
  if (!status.tasks().empty()) return {"working", ""};
  if (is_withheld(status.node())) {
    return {in_lower_case(wire::NodeState::Kind_Name(status.node().kind())),
            withheld_text(status.node())};
  }
  if (status.clearing()) return {"clearing", "it is removing the files that its last task left"};
  if (status.dispatcher().empty()) return {"disconnected", cut_off};
  if (status.slots() == 0) return {"no_slots", "it offers no core; see `p2hp prefs` and `--slots`"};
  return {"no_work", lack_of_work(home)};
}

Explanation explain_without_worker(const Situation& situation, const Home& home) {
  if (situation.name.empty()) {
    return {"not_set_up",
            "this PC is in no pool; `p2hp join TOKEN` joins one, and `p2hp up` starts one"};
  }
  if (situation.node_runs) return {"no_worker", "this node runs no worker"};
  if (situation.roles == std::vector<std::string>{"user"}) {
    return {"no_worker",
            "this home only submits jobs; to lend the PC, join with a worker's invitation"};
  }
  const std::string pause = pause_text(home);
  return {"stopped", "the node is not running; " + way_to_start(home) +
                         (pause.empty() ? "" : "; it is also " + pause)};
}

}  // namespace

std::string pause_text(const Home& home) {
  const std::optional<worker::Pause> pause = worker::read_pause(home);
  return pause ? worker::decide({}, {.pause = pause}).why : "";
}

Situation find_situation(const Home& home) {
  Situation situation;
  const bool is_private = !home.is_set_up() && home.private_pool().node_id();
  const Home node = is_private ? home.private_pool() : home;
  if (node.is_set_up()) {
    const wire::NodeSettings settings = node.settings();
    const bool offers_slots = !settings.has_slots() || settings.slots() > 0;
    for (const wire::Member& member : settings.members()) {
      if (situation.name.empty() || member.role() == wire::WORKER) situation.name = member.name();
      if (std::ranges::count(settings.without(), member.role()) > 0) continue;
      if (member.role() == wire::WORKER && !offers_slots) continue;
      situation.roles.push_back(role_name(member.role()));
    }
    if (is_private) situation.name = "the private pool";
    situation.node_runs = node.node_id().has_value();
    const bool has_worker = find_member(settings, wire::WORKER) != nullptr && offers_slots;
    if (situation.node_runs) {
      situation.worker = has_worker ? current_status(node) : worker::read_status(node);
    }
  }
  std::tie(situation.state, situation.why) =
      situation.worker ? explain(*situation.worker, node) : explain_without_worker(situation, node);
  return situation;
}

}  // namespace p2hp::cli

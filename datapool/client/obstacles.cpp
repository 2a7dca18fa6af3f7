#include "datapool/client/obstacles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "fdtp/values/quantities.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::datapool {
namespace {

using Obstacle = wire::Explanation::Obstacle;

std::string inputs_share(const Obstacle& obstacle) {
  if (obstacle.inputs() == 0) return {};
  return obstacle.inputs() == obstacle.wanted()
             ? " for its inputs"
             : fmt::format(", {} of it for its inputs", size_text(obstacle.inputs()));
}

const char* cause_of_rest(int rest) {
  using Heartbeat = wire::WorkerHeartbeat;
  switch (rest) {
    case Heartbeat::OWNER_ACTIVE:
      return "in use";
    case Heartbeat::PAUSED:
      return "paused";
    case Heartbeat::ON_BATTERY:
      return "on battery";
    case Heartbeat::CPU_BUSY:
      return "busy with other programs";
    case Heartbeat::OUT_OF_HOURS:
      return "outside its owner's hours";
    default:
      return "not known to be idle";
  }
}

std::string need_text(const Obstacle& obstacle) {
  switch (obstacle.kind()) {
    case Obstacle::CORES:
      return fmt::format("{} cores", obstacle.wanted());
    case Obstacle::MEMORY:
      return size_text(obstacle.wanted()) + " of memory";
    case Obstacle::DISK:
      return size_text(obstacle.wanted()) + " of disk" + inputs_share(obstacle);
    case Obstacle::PROGRAM:
      return "the program or CPU feature " + in_quotes(obstacle.name());
    case Obstacle::TAG:
      return "the tag " + in_quotes(obstacle.name());
    case Obstacle::NETWORK:
      return "its PC's permission to use the network";
    case Obstacle::USER:
      return "its PC's permission for this user";
    case Obstacle::TIME:
      return duration_text(std::chrono::milliseconds(obstacle.wanted())) + " before its PC stops";
    default:
      return "the folder " + in_quotes(obstacle.name());
  }
}

const char* remedy(const Obstacle& obstacle) {
  switch (obstacle.kind()) {
    case Obstacle::CORES:
      return "ask for fewer with --cores, or in a program with the option `cores`";
    case Obstacle::MEMORY:
      return "ask for less with --memory";
    case Obstacle::DISK:
      return obstacle.inputs() > obstacle.most()
                 ? "ship smaller inputs, or a PC's owner makes room or allows more with `p2hp "
                   "prefs disk`"
                 : "ask for less with --disk";
    case Obstacle::PROGRAM:
      return "install it on a PC, or ship it with --software and leave out --needs";
    case Obstacle::TAG:
      return "a PC's owner sets tags with `p2hp prefs`, and the pool's with `p2hp config`";
    case Obstacle::NETWORK:
      return "a PC's owner allows it with `p2hp prefs network yes`";
    case Obstacle::USER:
      return "a PC's owner lists the users with `p2hp prefs users`";
    case Obstacle::TIME:
      return "ask for less with --time, save checkpoints, or give the workers longer with `p2hp "
             "slurm --time` or `p2hp join --for`";
    case Obstacle::VOLUNTEERS:
      return "`p2hp invite` adds another volunteer's PC; or ask for fewer with --check";
    case Obstacle::TRUSTED_WORKER:
      return "`p2hp invite --trusted` adds one; or leave out --validator";
    default:
      return "a PC's owner shares it with `p2hp prefs share`";
  }
}

/// Its tasks can run, but their results cannot be checked.
bool hinders_checks(const Obstacle& obstacle) {
  return obstacle.kind() == Obstacle::VOLUNTEERS || obstacle.kind() == Obstacle::TRUSTED_WORKER;
}

}  // namespace

std::string obstacle_text(const Obstacle& obstacle, std::uint32_t workers) {
  if (obstacle.kind() == Obstacle::VOLUNTEERS) {
    return fmt::format(
        "its checks need {} different volunteers in one domain, and the most that any has for it "
        "is {}",
        obstacle.wanted(), obstacle.most());
  }
  if (obstacle.kind() == Obstacle::TRUSTED_WORKER) {
    return "its validator needs a trusted worker, and none that can run it is online";
  }
  const std::string need = "it needs " + need_text(obstacle);
  if (obstacle.workers() < workers) {
    return fmt::format("{}, which {} of the {} PCs {}", need, obstacle.workers(), workers,
                       obstacle.workers() == 1 ? "lacks" : "lack");
  }
  if (obstacle.kind() == Obstacle::NETWORK || obstacle.kind() == Obstacle::USER) {
    return need + ", which no PC gives";
  }
  if (obstacle.kind() == Obstacle::TIME) {
    return need + ", and the last PC stops in " +
           duration_text(std::chrono::milliseconds(obstacle.most()));
  }
  if (!obstacle.name().empty()) return need + ", which no PC has";
  return need + ", and the most that any PC has is " +
         (obstacle.kind() == Obstacle::CORES ? std::to_string(obstacle.most())
                                             : size_text(obstacle.most()));
}

std::string with_remedy(const Obstacle& obstacle, std::uint32_t workers) {
  return fmt::format("{} ({})", obstacle_text(obstacle, workers), remedy(obstacle));
}

bool is_unsettled(const wire::Explanation& explanation, bool expects_workers) {
  if (explanation.workers() == 0)
    return expects_workers && explanation.resting_workers() + explanation.withheld_workers() == 0;
  return explanation.fit_workers() == 0 && explanation.undecided_workers() > 0;
}

std::optional<std::string> unmet_needs(const wire::Explanation& explanation) {
  if (explanation.undecided_workers() > 0) return std::nullopt;
  std::vector<Obstacle> unmet;
  std::ranges::remove_copy_if(explanation.obstacles(), std::back_inserter(unmet), hinders_checks);
  std::vector<std::string> needs;
  const auto spares_some = [&](const Obstacle& obstacle) {
    return obstacle.workers() < explanation.workers();
  };
  if (lacks_only_checks(explanation)) {
    unmet.clear();
    std::ranges::copy_if(explanation.obstacles(), std::back_inserter(unmet), hinders_checks);
  } else if (std::ranges::all_of(unmet, spares_some)) {
    needs.emplace_back("none meets all of its needs at once");
  } else {
    std::erase_if(unmet, spares_some);
  }
  if (unmet.empty()) return std::nullopt;
  for (const Obstacle& obstacle : unmet)
    needs.push_back(with_remedy(obstacle, explanation.workers()));
  return fmt::to_string(fmt::join(needs, "; "));
}

bool lacks_only_checks(const wire::Explanation& explanation) {
  // A PC that rests may well meet its other needs.
  return explanation.fit_workers() > 0 || explanation.resting_workers() > 0 ||
         explanation.running() > 0 || std::ranges::all_of(explanation.obstacles(), hinders_checks);
}

bool waits_for_owners(const wire::Explanation& explanation) {
  return explanation.resting_workers() > 0 && explanation.fit_workers() == 0 &&
         explanation.undecided_workers() == 0;
}

std::string resting_text(const wire::Explanation& explanation) {
  const std::uint32_t count = explanation.resting_workers();
  std::vector<const char*> causes;
  std::ranges::transform(explanation.rests(), std::back_inserter(causes), cause_of_rest);
  return fmt::format("{} {} is {}; `p2hp workers` tells more", count,
                     count == 1 ? "PC rests because it" : "PCs rest because each",
                     fmt::join(causes, " or "));
}

}  // namespace p2hp::datapool

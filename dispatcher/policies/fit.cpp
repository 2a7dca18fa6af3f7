#include "dispatcher/policies/fit.hpp"

#include <algorithm>
#include <cmath>

#include "fdtp/schema/explanation.hpp"

namespace p2hp::dispatcher {
namespace {

using Obstacle = wire::Explanation::Obstacle;

bool lists(const auto& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

bool is_within(std::string_view path, std::string_view folder) {
  while (folder.ends_with('/')) folder.remove_suffix(1);
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

}  // namespace

bool is_resting(const wire::WorkerHeartbeat& pc) {
  using Rest = wire::WorkerHeartbeat;
  return pc.slots() == 0 && pc.rest() != Rest::NONE && pc.rest() != Rest::NO_SANDBOX &&
         pc.rest() != Rest::FAULT;
}

std::uint64_t usual_slots(const wire::WorkerHeartbeat& pc) {
  return is_resting(pc) ? pc.usual_slots() : pc.slots();
}

std::uint64_t offered_memory(const wire::WorkerHeartbeat& pc) {
  const wire::Hardware& hardware = pc.hardware();
  return hardware.offered_memory_bytes() > 0 ? hardware.offered_memory_bytes()
                                             : hardware.memory_bytes();
}

Fit fit(const wire::JobTerms& terms, const wire::WorkerHeartbeat& pc, bool has_files,
        wire::Explanation* obstacles) {
  Fit verdict = Fit::yes;
  const auto lacks = [&](Obstacle::Kind kind, const std::string& name, std::uint64_t wanted = 0,
                         std::uint64_t most = 0, std::uint64_t inputs = 0) {
    verdict = Fit::no;
    if (obstacles == nullptr) return;
    Obstacle obstacle;
    obstacle.set_kind(kind);
    obstacle.set_name(name);
    obstacle.set_wanted(wanted);
    obstacle.set_most(most);
    obstacle.set_inputs(inputs);
    obstacle.set_workers(1);
    add_obstacle(*obstacles, obstacle);
  };
  const auto compare = [&](Obstacle::Kind kind, std::uint64_t wanted, std::uint64_t there,
                           std::uint64_t inputs = 0) {
    if (wanted > there) lacks(kind, {}, wanted, there, inputs);
  };

  const wire::Needs& needs = terms.needs();
  const wire::Hardware& hardware = pc.hardware();
  const wire::Software& software = pc.software();
  compare(Obstacle::CORES, std::max(1U, needs.cores()), usual_slots(pc));
  if (hardware.memory_bytes() > 0) {  // else it has not measured itself
    const std::uint64_t files = has_files ? 0 : terms.shared_bytes();
    compare(Obstacle::MEMORY, needs.memory_bytes(), offered_memory(pc));
    compare(Obstacle::DISK, std::min(needs.disk_bytes(), UINT64_MAX - files) + files,
            hardware.free_disk_bytes(), files);
  }
  if (needs.network() && !software.network()) lacks(Obstacle::NETWORK, {});
  if (!software.users().empty() && !lists(software.users(), terms.owner()))
    lacks(Obstacle::USER, {});
  for (const std::string& tag : needs.tags()) {
    if (!lists(software.tags(), tag)) lacks(Obstacle::TAG, tag);
  }
  for (const std::string& folder : needs.folders()) {
    const auto covers = [&](const std::string& shared) { return is_within(folder, shared); };
    if (std::ranges::none_of(software.shared_folders(), covers)) lacks(Obstacle::FOLDER, folder);
  }
  for (const std::string& program : needs.programs()) {
    if (lists(software.programs(), program) || lists(hardware.cpu_features(), program)) continue;
    if (lists(software.missing_programs(), program)) lacks(Obstacle::PROGRAM, program);
    if (verdict == Fit::yes) verdict = Fit::undecided;
  }
  return verdict;
}

std::uint64_t width(const wire::Needs& needs, std::uint64_t memory_bytes,
                    const wire::WorkerHeartbeat& pc) {
  const std::uint64_t cores = std::max(1U, needs.cores());
  const std::uint64_t there = offered_memory(pc);
  if (memory_bytes == 0 || there == 0) return cores;
  if (memory_bytes > there) return std::max(cores, usual_slots(pc) + 1);
  const double slots = std::ceil(double(memory_bytes) / double(there) * double(usual_slots(pc)));
  return std::max(cores, static_cast<std::uint64_t>(slots));
}

}  // namespace p2hp::dispatcher

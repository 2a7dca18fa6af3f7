#include "fdtp/identity/sharing.hpp"

#include <algorithm>

#include "fdtp/identity/machine.hpp"

namespace p2hp {
namespace {

/// Damaged settings have no marks; the command that needs them says what is wrong.
Machine machine_of(const Home& home) {
  try {
    return Machine::parse(home.settings().machine());
  } catch (const Error&) {
    return {};
  }
}

/// Tells a PC that was renamed from one that differs in nothing but its name.
bool runs_on_another_system(const Home& home) {
  if (!home.node_id()) return false;
  const std::string mark = read_file(home / "p2hp.lock");
  return !mark.empty() && mark != mark_of_running_system();
}

}  // namespace

Home shared_home(const Home& home) {
  const fs::path parent = home.folder().parent_path();
  return parent.filename() == other_pcs_folder ? Home(parent.parent_path()) : home;
}

std::vector<Home> homes_of_pcs(const Home& home) {
  std::vector<Home> homes = {shared_home(home)};
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(homes[0] / other_pcs_folder, error)) {
    homes.emplace_back(entry.path());
  }
  std::erase_if(homes, [&](const Home& one) { return !fs::exists(one / "node.json", error); });
  std::ranges::sort(homes, {}, [](const Home& one) { return one.folder(); });
  return homes;
}

Home home_of_this_pc(const Home& home) {
  Home shared = shared_home(home);
  const Machine first = machine_of(shared);
  if (first.text().empty()) return shared;
  const Machine here = Machine::here(shared.folder());
  if (!here.has_folder_of(first)) return shared;  // a copy, which no other PC uses

  std::vector<Home> alike;
  for (const Home& candidate : homes_of_pcs(shared)) {
    const Machine known = machine_of(candidate);
    if (known.text().empty() || !here.resembles(known)) continue;
    if (here.has_name_and_system_of(known)) return candidate;
    alike.push_back(candidate);
  }
  const auto found = std::ranges::find_if_not(alike, runs_on_another_system);
  return found != alike.end() ? *found : Home(shared / other_pcs_folder / here.label());
}

bool is_enrolled_here(const Home& home, const wire::NodeSettings& settings) {
  if (!fs::exists(home / "node.json")) return false;
  const Machine known = Machine::parse(settings.machine());
  const Machine here = Machine::here(home.folder());
  return here.resembles(known) && here.has_folder_of(known);
}

}  // namespace p2hp

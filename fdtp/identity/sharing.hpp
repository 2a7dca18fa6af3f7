#pragma once

#include <vector>

#include "fdtp/identity/home.hpp"

/// One home on many PCs, which share it or were cloned with it. The PC that set it up uses the
/// folder itself. Each other PC has a home of its own inside, which begins with the settings and
/// the worker's certificate of the first. The authority and the user's identity are common to all.
namespace p2hp {

/// In the shared home, with one folder for each further PC.
inline constexpr const char* other_pcs_folder = "p2hp.pcs";

/// The home that this one lies in if it is a further PC's, and otherwise itself.
Home shared_home(const Home& home);

/// The homes of all PCs that have settings of their own, the shared one first.
std::vector<Home> homes_of_pcs(const Home& home);

/// It need not exist yet. Nothing is written. Not for a process that holds a home's lock.
Home home_of_this_pc(const Home& home);

/// Whether the node's certificates in the home's settings were issued for this PC and folder.
bool is_enrolled_here(const Home& home, const wire::NodeSettings& settings);

/// Whether the role is a person's, and so belongs to no PC.
inline bool is_personal(wire::Role role) {
  return role == wire::USER || role == wire::OWNER;
}

/// Removes the members whose role passes the test.
void remove_members(wire::NodeSettings& settings, auto test) {
  for (int place = settings.members_size(); place-- > 0;) {
    if (test(settings.members(place).role())) settings.mutable_members()->DeleteSubrange(place, 1);
  }
}

}  // namespace p2hp

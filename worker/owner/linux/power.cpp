#include "worker/owner/linux/power.hpp"

#include "worker/owner/linux/system.hpp"

namespace p2hp::worker {

Power probe_power(const fs::path& root) {
  const fs::path supplies = root / "sys/class/power_supply";
  std::vector<fs::path> batteries;
  bool has_adapter = false;
  bool is_plugged_in = false;
  for (const std::string& name : names_in(supplies)) {
    const fs::path supply = supplies / name;
    if (first_line_of(supply / "scope") == "Device") continue;
    const std::string type = first_line_of(supply / "type");
    if (type == "Battery" || type == "UPS") {
      if (first_line_of(supply / "present") != "0") batteries.push_back(supply);
    } else if (const std::string online = first_line_of(supply / "online"); !online.empty()) {
      has_adapter = has_adapter || type == "Mains";
      is_plugged_in = is_plugged_in || online != "0";
    }
  }
  if (batteries.empty()) return Power::no_battery;
  // The adapter goes first: asking a battery is slow, and one may be drained to calibrate it.
  if (is_plugged_in) return Power::mains;
  if (has_adapter) return Power::battery;
  bool has_told = false;
  for (const fs::path& battery : batteries) {
    const std::string status = first_line_of(battery / "status");
    if (status == "Discharging") return Power::battery;
    has_told = has_told || status == "Charging" || status == "Full" || status == "Not charging";
  }
  if (has_told) return Power::mains;
  throw Error(ErrorCode::failed,
              batteries.front().native() + " does not tell; `p2hp prefs battery yes` does without");
}

}  // namespace p2hp::worker

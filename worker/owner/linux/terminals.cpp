#include "worker/owner/linux/terminals.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "fdtp/values/text.hpp"
#include "worker/owner/linux/system.hpp"

namespace p2hp::worker {
namespace {

/// The kernel keeps the first stamp of each such step, to hide the rhythm of typing.
constexpr std::time_t stamp_step = 8;

/// Consoles hardly ever come or go, and there are many other devices.
constexpr Duration listing_interval = 1min;

constexpr std::array<std::string_view, 5> console_kinds = {"tty", "ttyS", "ttyAMA", "ttyUSB",
                                                           "hvc"};

bool is_numbered(std::string_view name, std::string_view kind) {
  return name.starts_with(kind) && parse_number<unsigned>(name.substr(kind.size()));
}

/// A serial line that its group may read leads to a device, such as a UPS: a login closes it.
bool is_for_people(std::string_view name, const struct stat& status) {
  return name.starts_with("pts/") || is_numbered(name, "tty") || (status.st_mode & S_IRGRP) == 0;
}

}  // namespace

std::vector<std::string> TerminalProbe::list(Instant now) {
  if (now >= next_listing_) {
    consoles_ = names_in(devices_);
    std::erase_if(consoles_, [](const std::string& name) {
      return std::ranges::none_of(console_kinds,
                                  [&](auto kind) { return is_numbered(name, kind); });
    });
    next_listing_ = now + listing_interval;
  }
  std::vector<std::string> names = consoles_;
  for (const std::string& name : names_in(devices_ / "pts")) {
    if (is_numbered(name, "")) names.push_back("pts/" + name);
  }
  return names;
}

std::vector<Source> TerminalProbe::look(Instant now, std::time_t date) {
  std::map<std::string, Terminal> found;
  for (const std::string& name : list(now)) {
    struct stat status{};
    if (::stat((devices_.native() + "/" + name).c_str(), &status) != 0) continue;
    if (!is_for_people(name, status)) continue;
    const auto known = terminals_.find(name);
    if (known != terminals_.end() && known->second.stamp == status.st_atime) {
      found.insert(terminals_.extract(known));
      continue;
    }
    // Typing may go on unseen until the step ends.
    const std::time_t step_end = (status.st_atime / stamp_step + 1) * stamp_step;
    const std::time_t oldest = has_looked_ ? 0 : -std::time_t{3650} * 86400;
    const std::chrono::seconds from_now(std::clamp(step_end - date, oldest, stamp_step));
    found[name] = {status.st_atime, now + from_now};
  }
  terminals_ = std::move(found);
  has_looked_ = true;
  const auto last = std::ranges::max_element(
      terminals_, {}, [](const auto& terminal) { return terminal.second.last_input; });
  if (last == terminals_.end()) return {};
  return {{"terminal " + last->first, std::max(now - last->second.last_input, Duration::zero()),
           "the last used of " + std::to_string(terminals_.size())}};
}

}  // namespace p2hp::worker

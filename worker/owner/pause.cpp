#include "worker/owner/pause.hpp"

#include <fmt/format.h>

#include <sstream>

#include "worker/owner/linux/system.hpp"
#include "worker/owner/preferences.hpp"

// A pause with an end is written as that date, the boot's id and the end in that boot's
// milliseconds. The date counts only after a reboot.
namespace p2hp::worker {

using std::chrono::system_clock;

fs::path pause_file(const Home& home) {
  return home / "paused";
}

Pause start_pause(const Home& home, std::optional<Duration> length) {
  Pause pause;
  std::string text;
  if (length) {
    pause.until = std::chrono::ceil<std::chrono::seconds>(system_clock::now() + *length);
    text = fmt::format("{} {} {}\n", pause.until->time_since_epoch().count(), boot_id(),
                       (time_since_boot() + *length) / 1ms);
  }
  make_private_folder(home.folder());
  write_file_durably(pause_file(home), text);
  return pause;
}

bool end_pause(const Home& home) {
  const bool was_paused = read_pause(home).has_value();
  if (fs::remove(pause_file(home))) sync_folder(home.folder());
  return was_paused;
}

std::optional<Pause> read_pause(const Home& home) {
  const fs::path file = pause_file(home_of_owner(home));
  std::error_code error;
  if (!fs::exists(file, error) && !error) return std::nullopt;
  std::istringstream text(first_line_of(file));
  std::uint32_t date = 0;
  std::string boot;
  std::int64_t end_in_boot = 0;
  if (!(text >> date >> boot >> end_in_boot)) {
    return fs::exists(file, error) || error ? std::optional(Pause{}) : std::nullopt;
  }
  const Date until{std::chrono::seconds(date)};
  const bool is_over =
      boot == boot_id() ? time_since_boot() / 1ms >= end_in_boot : system_clock::now() >= until;
  return is_over ? std::nullopt : std::optional(Pause{until});
}

}  // namespace p2hp::worker

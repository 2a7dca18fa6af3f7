#include "worker/owner/preferences.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>
#include <sstream>

#include "datapool/client/private_pool.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"
#include "worker/owner/settings.hpp"
#include "worker/owner/shared_folders.hpp"

namespace p2hp::worker {
namespace {

constexpr std::uint64_t volunteers_disk_bytes = std::uint64_t{20} * 1024 * limits::mebibyte;

Error refusal(const std::string& why) {
  return {ErrorCode::invalid, why};
}

std::string plain_tag(const std::string& value) {
  return value;
}

void check_own_tag(const std::string& tag, const Home& /*home*/) {
  check_tag(tag, limits::name_bytes);
}

/// A preference that has several values.
struct Key {
  std::string_view name;  ///< With "un" before it, it takes a value away.
  std::vector<std::string> Preferences::* values;
  std::string (*plain)(const std::string& typed);
  void (*check)(const std::string& value, const Home& home);
};

constexpr std::array keys = {
    Key{"share", &Preferences::shared_folders, plain_folder, check_shared_folder},
    Key{"tag", &Preferences::tags, plain_tag, check_own_tag}};

const Key& key_named(std::string_view name, std::string_view typed) {
  const auto* const key = std::ranges::find(keys, name, &Key::name);
  if (key != keys.end()) return *key;
  std::string known;
  for (const Setting& setting : all_settings()) known.append(setting.name).append(", ");
  for (const Key& each : keys) known += fmt::format("{0}, un{0}, ", each.name);
  known.resize(known.size() - 2);
  throw refusal(fmt::format("there is no preference {}; there are {}", in_quotes(typed), known));
}

void add(Preferences& preferences, const Key& key, const std::string& value, const Home& home) {
  key.check(value, home);
  std::vector<std::string>& values = std::invoke(key.values, preferences);
  if (std::ranges::find(values, value) != values.end()) return;
  if (values.size() == limits::preference_values) {
    throw refusal(fmt::format("\"{0}\" can be said at most {1} times; see `p2hp prefs un{0}`",
                              key.name, limits::preference_values));
  }
  values.push_back(value);
}

std::vector<std::string> read_lines(const Home& home) {
  std::vector<std::string> lines;
  if (!fs::exists(preferences_file(home))) return lines;
  std::string content = read_file(preferences_file(home), limits::mebibyte);
  if (content.find('\0') != std::string::npos) {
    throw refusal(printable(preferences_file(home).native()) +
                  " is not plain text; save it as UTF-8");
  }
  if (content.starts_with("\xef\xbb\xbf")) content.erase(0, 3);
  const bool has_line_feeds = content.find('\n') != std::string::npos;
  std::istringstream text(content);
  for (std::string line; std::getline(text, line, has_line_feeds ? '\n' : '\r');) {
    if (line.ends_with('\r')) line.pop_back();
    lines.push_back(std::move(line));
  }
  return lines;
}

/// A line of the file. The key of an empty one, or of a comment, is empty.
struct Statement {
  explicit Statement(std::string_view line) {
    line = trimmed(line);
    if (line.empty() || line.starts_with('#')) return;
    const std::size_t key_end = std::min(line.find_first_of(" \t=:", 1), line.size());
    key = in_lower_case(line.substr(0, key_end));
    line = trimmed(line.substr(key_end));
    if (line.starts_with('=') || line.starts_with(':')) line = trimmed(line.substr(1));
    // A folder or a tag may have a "#" in its name.
    value = find_setting(key) == nullptr ? line : trimmed(line.substr(0, line.find('#')));
  }

  std::string key;
  std::string value;
};

void apply(const Setting& setting, const std::string& value, Preferences& preferences) {
  try {
    if (in_lower_case(value) != "default") setting.read(preferences, value);
  } catch (const Error& error) {
    throw refusal(fmt::format("{}: {}", setting.name, error.what()));
  }
}

Preferences parse(const std::vector<std::string>& lines, const Home& home) {
  Preferences preferences;
  std::set<std::string> said;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const auto [key, value] = Statement(lines[index]);
    if (key.empty()) continue;
    const Setting* const setting = find_setting(key);
    try {
      if (setting == nullptr) {
        add(preferences, key_named(key, key), value, home);
      } else if (said.insert(key).second) {
        apply(*setting, value, preferences);
      } else {
        throw refusal(key + " is set twice; keep one line");
      }
    } catch (const Error& error) {
      preferences.problems.push_back(fmt::format(
          "{}:{}: {}", printable(preferences_file(home).native()), index + 1, error.what()));
      if (setting != nullptr && preferences.doubt.empty()) {
        preferences.doubt = preferences.problems.back();
      }
    }
  }
  return preferences;
}

void change_setting(std::vector<std::string>& lines, const Setting& setting,
                    const std::string& typed) {
  const std::string value(trimmed(typed));
  if (printable(value) != value) throw refusal(in_quotes(value) + " has a control character");
  Preferences trial;
  apply(setting, value, trial);
  const auto says_it = [&](const std::string& line) { return Statement(line).key == setting.name; };
  const auto place = std::ranges::find_if(lines, says_it) - lines.begin();
  std::erase_if(lines, says_it);
  if (in_lower_case(value) == "default") return;
  lines.insert(lines.begin() + place, fmt::format("{} {}", setting.name, value));
}

void change_list(std::vector<std::string>& lines, std::string_view key, const std::string& value,
                 const Home& home) {
  const bool takes_away = key.starts_with("un");
  const Key& meant = key_named(key.substr(takes_away ? 2 : 0), key);
  if (!takes_away && in_lower_case(value) == "default") {
    std::erase_if(lines, [&](const std::string& line) { return Statement(line).key == key; });
    return;
  }
  const std::string plain = meant.plain(value);
  const auto says_it = [&](const std::string& line) {
    const Statement statement(line);
    return statement.key == meant.name && meant.plain(statement.value) == plain;
  };
  if (takes_away) {
    if (std::erase_if(lines, says_it) > 0) return;
    throw refusal(fmt::format("there is no {} {} to take away; `p2hp prefs` lists them", meant.name,
                              in_quotes(plain)));
  }
  Preferences preferences = parse(lines, home);
  add(preferences, meant, plain, home);
  const std::string line = fmt::format("{} {}", meant.name, plain);
  if (!says_it(line))
    throw refusal(in_quotes(plain) + " must not end in a space, or start with = or :");
  if (std::ranges::none_of(lines, says_it)) lines.push_back(line);
}

}  // namespace

std::uint64_t Preferences::memory_limit(std::uint64_t pc_memory_bytes, bool always) const {
  const std::uint64_t usual = always ? pc_memory_bytes / 10 * 9 : pc_memory_bytes / 2;
  return std::min(
      {memory_bytes.value_or(usual), pool_memory_bytes.value_or(UINT64_MAX), pc_memory_bytes});
}

std::uint64_t Preferences::table_limit(std::uint64_t pc_memory_bytes, bool always) const {
  const std::uint64_t memory = memory_limit(pc_memory_bytes, always);
  return std::min(table_bytes.value_or(memory / 4), memory / 2);
}

std::uint64_t Preferences::disk_limit(bool always) const {
  const std::uint64_t own = disk_bytes.value_or(always ? 0 : volunteers_disk_bytes);
  return own == 0 ? pool_disk_bytes.value_or(0) : std::min(own, pool_disk_bytes.value_or(own));
}

Home home_of_owner(const Home& home) {
  Home outer(home.folder().parent_path());
  std::error_code error;
  const bool is_private = outer.private_pool().folder() == home.folder() &&
                          fs::exists(home / datapool::PrivatePool::users_lock, error);
  return is_private ? outer : home;
}

fs::path preferences_file(const Home& home) {
  return home / "prefs";
}

Preferences read_preferences(const Home& home) {
  try {
    const Home owners = home_of_owner(home);
    return parse(read_lines(owners), owners);
  } catch (const std::exception& error) {
    return {.problems = {error.what()}, .doubt = error.what()};
  }
}

// Lines that it does not understand stay, for they may be a newer version's.
void change_preference(const Home& home, std::string_view key, const std::string& value) {
  make_private_folder(home.folder());
  const Descriptor one_writer = open_file(home / "prefs.lock", O_RDWR | O_CREAT);
  checked(TEMP_FAILURE_RETRY(::flock(one_writer.get(), LOCK_EX)), "cannot lock the preferences");

  std::vector<std::string> lines = read_lines(home);
  if (const Setting* const setting = find_setting(key)) {
    change_setting(lines, *setting, value);
  } else {
    change_list(lines, key, value, home);
  }
  std::string text;
  for (const std::string& line : lines) text.append(line).append("\n");
  write_file_durably(preferences_file(home), text);
}

}  // namespace p2hp::worker

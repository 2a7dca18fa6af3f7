#include "worker/software/preferences.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <pwd.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "datapool/client/private_pool.hpp"
#include "fdtp/values/text.hpp"
#include "worker/os/software_places.hpp"

namespace p2hp::worker {
namespace {

/// So that all of them fit in a heartbeat.
constexpr std::size_t most_values = 32;

Error refusal(const std::string& why) {
  return {ErrorCode::invalid, why};
}

std::vector<fs::path> homes_of_user() {
  std::vector<fs::path> homes;
  const char* variable = std::getenv("HOME");
  if (variable != nullptr && *variable == '/') homes.emplace_back(variable);
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> texts;
  ::getpwuid_r(::geteuid(), &entry, texts.data(), texts.size(), &found);
  if (found != nullptr && *entry.pw_dir == '/') homes.emplace_back(entry.pw_dir);
  return homes;
}

fs::path without_links(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(path, error);
  const fs::path plain = (error ? path : real).lexically_normal();
  return plain.has_filename() ? plain : plain.parent_path();
}

std::string plain_folder(const std::string& value) {
  if (value.empty()) return value;
  const fs::path path = fs::absolute(value).lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

void check_shared_folder(const std::string& folder, const Home& home) {
  const auto refuse = [&](std::string_view why) {
    return refusal(fmt::format("cannot share {}: {}", in_quotes(folder), why));
  };
  if (folder.size() > limits::path_bytes || folder.find_first_of("\r\n") != std::string::npos) {
    throw refuse("its path is too long, or has a line break");
  }
  std::error_code error;
  if (!fs::is_directory(folder, error)) throw refuse("there is no such folder");
  if (plain_folder(folder) != folder) throw refuse("it must be a plain absolute path");
  const fs::path real = without_links(folder);
  if (real == "/") throw refuse("that is the whole PC; name the software's own folder");
  for (const fs::path& users_home : homes_of_user()) {
    if (!lies_in(without_links(users_home), real)) continue;
    throw refuse("tasks could read your whole home; name the software's own folder");
  }
  if (overlap(real, without_links(home.folder()))) {
    throw refuse("tasks could read P2HP's keys or other jobs' files in " +
                 printable(home.folder().native()));
  }
  if (!can_be_shown(real, folder) || !can_be_shown(real, real)) {
    throw refuse("tasks have their own folder there; keep the software elsewhere, such as in /opt");
  }
  if (!is_open_to_tasks(real)) {
    throw refuse("tasks could not read it; open it, and the folders above, to all users");
  }
}

std::string plain_tag(const std::string& value) {
  return value;
}

void check_tag(const std::string& tag, const Home& /*home*/) {
  if (!tag.empty() && tag.size() <= limits::name_bytes && printable(tag) == tag &&
      tag.find_first_of(" ,") == std::string::npos) {
    return;
  }
  throw refusal(fmt::format("the tag {} must be one word of at most {} bytes, without commas",
                            in_quotes(tag), limits::name_bytes));
}

struct Key {
  std::string_view name;  ///< With "un" before it, it takes a value away.
  std::vector<std::string> Preferences::* values;
  std::string (*plain)(const std::string& typed);
  void (*check)(const std::string& value, const Home& home);
};

constexpr std::array keys = {
    Key{"share", &Preferences::shared_folders, plain_folder, check_shared_folder},
    Key{"tag", &Preferences::tags, plain_tag, check_tag}};

const Key& key_named(std::string_view name, std::string_view typed) {
  const auto* const key = std::ranges::find(keys, name, &Key::name);
  if (key != keys.end()) return *key;
  std::string known;
  for (const Key& each : keys)
    known += fmt::format("{0}{1}, un{1}", known.empty() ? "" : ", ", each.name);
  throw refusal(fmt::format("there is no preference {}; there are {}", in_quotes(typed), known));
}

void add(Preferences& preferences, const Key& key, const std::string& value, const Home& home) {
  key.check(value, home);
  std::vector<std::string>& values = std::invoke(key.values, preferences);
  if (std::ranges::find(values, value) != values.end()) return;
  if (values.size() == most_values) {
    throw refusal(fmt::format("\"{0}\" can be said at most {1} times; see `p2hp prefs un{0}`",
                              key.name, most_values));
  }
  values.push_back(value);
}

Home home_of_owner(const Home& home) {
  Home outer(home.folder().parent_path());
  std::error_code error;
  const bool is_private = outer.private_pool().folder() == home.folder() &&
                          fs::exists(home / datapool::PrivatePool::users_lock, error);
  return is_private ? outer : home;
}

fs::path file_in(const Home& home) {
  return home / "prefs";
}

std::vector<std::string> read_lines(const Home& home) {
  std::vector<std::string> lines;
  if (!fs::exists(file_in(home))) return lines;
  std::istringstream text(read_file(file_in(home), limits::mebibyte));
  for (std::string line; std::getline(text, line);) {
    if (line.ends_with('\r')) line.pop_back();
    lines.push_back(std::move(line));
  }
  return lines;
}

Preferences parse(const std::vector<std::string>& lines, const Home& home) {
  Preferences preferences;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const std::string& line = lines[index];
    if (line.empty() || line.starts_with('#')) continue;
    const std::string name = line.substr(0, line.find(' '));
    try {
      const Key& key = key_named(name, name);
      const std::string value = line.substr(std::min(line.size(), name.size() + 1));
      add(preferences, key, value, home);
    } catch (const Error& error) {
      preferences.problems.push_back(
          fmt::format("{}:{}: {}", printable(file_in(home).native()), index + 1, error.what()));
    }
  }
  return preferences;
}

}  // namespace

Preferences read_preferences(const Home& home) {
  try {
    const Home owners = home_of_owner(home);
    return parse(read_lines(owners), owners);
  } catch (const std::exception& error) {
    return {.problems = {error.what()}};
  }
}

// Lines that it does not understand stay, for they may be a newer version's.
void change_preference(const Home& home, std::string_view key, const std::string& value) {
  const bool takes_away = key.starts_with("un");
  const Key& meant = key_named(key.substr(takes_away ? 2 : 0), key);
  const std::string plain = meant.plain(value);
  make_private_folder(home.folder());
  const Descriptor one_writer = open_file(home / "prefs.lock", O_RDWR | O_CREAT);
  checked(TEMP_FAILURE_RETRY(::flock(one_writer.get(), LOCK_EX)), "cannot lock the preferences");

  std::vector<std::string> lines = read_lines(home);
  const std::string start = std::string(meant.name) + " ";
  const auto says_it = [&](const std::string& line) {
    return line.starts_with(start) && meant.plain(line.substr(start.size())) == plain;
  };
  if (takes_away && std::erase_if(lines, says_it) == 0) {
    throw refusal(fmt::format("there is no {} {} to take away; `p2hp prefs` lists them", meant.name,
                              in_quotes(plain)));
  }
  if (!takes_away) {
    Preferences preferences = parse(lines, home);
    add(preferences, meant, plain, home);
    if (std::ranges::none_of(lines, says_it)) lines.push_back(start + plain);
  }
  std::string text;
  for (const std::string& line : lines) text.append(line).append("\n");
  write_file_durably(file_in(home), text);
}

}  // namespace p2hp::worker

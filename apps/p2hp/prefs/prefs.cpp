#include <fmt/format.h>

#include "apps/p2hp/output/report.hpp"
#include "apps/p2hp/output/table.hpp"
#include "apps/p2hp/usage.hpp"
#include "worker/software/preferences.hpp"

namespace p2hp::cli {
namespace {

struct Given {
  std::optional<std::string> key;
  std::optional<std::string> value;
  bool json = false;
} given;

void show(const worker::Preferences& preferences) {
  for (const std::string& problem : preferences.problems) {
    fmt::print(stderr, "warning: ignoring {}\n", problem);
  }
  if (given.json) {
    print_json({{"shared_folders", preferences.shared_folders}, {"tags", preferences.tags}});
    return;
  }
  std::vector<Row> rows;
  for (const std::string& folder : preferences.shared_folders) rows.push_back({"share", folder});
  for (const std::string& tag : preferences.tags) rows.push_back({"tag", tag});
  if (!rows.empty()) return print_table(rows);
  fmt::print(stderr, "no preferences are set; see `p2hp prefs --help`\n");
}

int prefs() {
  const Home home = Home::from_environment();
  if (given.key && !given.value) {
    throw Error(
        ErrorCode::invalid,
        "a preference needs a value, as in `p2hp prefs tag gpu`; `p2hp prefs` alone lists them");
  }
  if (given.key) worker::change_preference(home, *given.key, *given.value);
  if (!given.key || given.json) show(worker::read_preferences(home));
  return 0;
}

}  // namespace

void add_prefs_command(Command& p2hp) {
  p2hp.add("prefs", "Show or change what this PC offers to tasks", "p2hp prefs share /opt/blast",
           prefs)
      .option(
          "KEY", given.key,
          "share or unshare a folder, which tasks that ask for it may read; tag or untag this PC")
      .option("VALUE", given.value, "The folder, or the tag that `--tag` asks for")
      .json_flag(given.json);
}

}  // namespace p2hp::cli

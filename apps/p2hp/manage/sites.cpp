#include "apps/p2hp/manage/commands.hpp"
#include "apps/p2hp/manage/site_report.hpp"
#include "apps/p2hp/node/settings.hpp"
#include "datapool/server/replication/go_alone.hpp"
#include "fdtp/messages/known_sites.hpp"

namespace p2hp::cli {
namespace {

struct Given {
  std::string name;
  std::string address;
  bool force = false;
  bool json = false;
} given;

int show() {
  const std::optional<control::SiteList> list = survey_sites(Home::from_environment());
  if (!list) connect_to_real_pool();  // which says why there is none
  given.json ? fmt::print("{}", control::to_json(*list))
             : print_sites(Home::from_environment(), *list);
  return list->has_losses() ? 0 : 1;
}

int find() {
  const Home home = Home::from_environment();
  print_sites(home, find_sites(home, given.address));
  if (home.node_id())
    fmt::print(stderr, "the node that runs here learns of them at `p2hp down` and `p2hp up`\n");
  return 0;
}

int remove_site() {
  check_member_name(given.name);
  control::RemoveSite request;
  request.set_name(given.name);
  connect_as_owner("sites remove", "remove a site").call<control::SiteList>(request);
  fmt::print(stderr,
             "{} is no site any more; if its home still exists, run `p2hp down` there and delete "
             "it, since it holds the pool's keys and data\n",
             given.name);
  return 0;
}

int keep_only_this() {
  const Home home = Home::from_environment();
  const wire::NodeSettings settings = home.is_set_up() ? home.settings() : wire::NodeSettings();
  if (!runs(settings, wire::DATAPOOL) || !fs::exists(home / datapool_folder)) {
    throw Error(ErrorCode::invalid, home.folder().string() +
                                        " is not the home of a site; run this on one that is left");
  }
  const Descriptor lock = home.lock();
  if (const auto list = survey_sites(home); list && !list->master().empty()) {
    throw Error(ErrorCode::invalid, "the pool still has a master, " + printable(list->master()) +
                                        "; take lost sites out with `p2hp sites remove`");
  }
  if (!given.force) {
    throw Error(ErrorCode::invalid,
                "this makes the site the pool's only one, and whatever it lacks is lost; if the "
                "other sites will never run again, repeat it with --force");
  }
  datapool::go_alone(home / datapool_folder, node_name(settings));
  save_known_sites(home, {});
  fs::remove(home / among_sites_marker);
  fmt::print(stderr, "{} is the pool's only site; start it with `p2hp up`\n", node_name(settings));
  return 0;
}

}  // namespace

void add_site_commands(Command& p2hp) {
  Command sites =
      p2hp.add("sites", "Show the Datapool's sites, or take one out", "p2hp sites", show);
  sites.json_flag(given.json);
  sites
      .add("find", "Tell this home of a site, when all that it knew are gone",
           "p2hp sites find 10.0.0.7:40113", find)
      .option("ADDRESS", given.address, "HOST:PORT of any site");
  sites
      .add("remove", "Take a site out of the pool for good", "p2hp sites remove attic", remove_site)
      .option("NAME", given.name, "As `p2hp sites` lists it");
  sites
      .add("go-alone", "After the loss of a majority, make this stopped site the only one",
           "p2hp sites go-alone --force", keep_only_this)
      .flag("--force", given.force, "The other sites will never run again");
}

}  // namespace p2hp::cli

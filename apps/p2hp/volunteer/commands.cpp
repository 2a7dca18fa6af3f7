#include "apps/p2hp/manage/site_report.hpp"
#include "apps/p2hp/node/settings.hpp"
#include "apps/p2hp/output/replies.hpp"
#include "apps/p2hp/output/table.hpp"
#include "apps/p2hp/prefs/group_report.hpp"
#include "apps/p2hp/usage.hpp"
#include "apps/p2hp/volunteer/situation.hpp"
#include "fdtp/schema/node_state.hpp"
#include "fdtp/values/quantities.hpp"
#include "fdtp/values/text.hpp"
#include "worker/owner/pause.hpp"

namespace p2hp::cli {
namespace {

using Task = worker::Status::Task;

struct Given {
  std::optional<std::string> length;
  bool json = false;
} given;

std::chrono::duration<double> time_of(const Task& task) {
  if (task.has_frozen_after_millis()) return std::chrono::milliseconds(task.frozen_after_millis());
  return Clock::now() - Instant(std::chrono::milliseconds(task.started()));
}

Json json_of(const worker::Status::Sharing& sharing) {
  return {{"addresses", list_of(sharing.addresses())},
          {"serves", sharing.serves()},
          {"sent_bytes", sharing.sent_bytes()},
          {"peers", list_of(sharing.peers())}};
}

Json json_of(const worker::Status& status) {
  Json tasks = Json::array();
  for (const Task& task : status.tasks()) {
    tasks.push_back({{"job", task.job()},
                     {"name", task.job_name()},
                     {"user", task.user()},
                     {"task", task.number()},
                     {"slots", task.slots()},
                     {"seconds", time_of(task).count()},
                     {"frozen", task.has_frozen_after_millis()}});
  }
  return {{"connected", !status.dispatcher().empty()},
          {"dispatcher", status.dispatcher()},
          {"slots", status.slots()},
          {"tasks", tasks},
          {"groups", json_of_groups(status.groups())},
          {"sharing", json_of(status.sharing())},
          {"last_trouble", status.complaint()}};
}

void print_tasks(const worker::Status& status) {
  if (status.tasks().empty()) return;
  std::vector<Row> rows = {{"JOB", "NAME", "USER", "TASK", "CORES", "TIME"}};
  for (const Task& task : status.tasks()) {
    rows.push_back(
        {std::to_string(task.job()), task.job_name(), task.user(), std::to_string(task.number()),
         std::to_string(task.slots()),
         duration_text(time_of(task)) + (task.has_frozen_after_millis() ? ", frozen" : "")});
  }
  fmt::print("\n");
  print_table(std::move(rows));
}

void print_sharing(const worker::Status::Sharing& sharing) {
  fmt::print("{} files to peers; {} sent", sharing.serves() ? "serving" : "not serving",
             size_text(sharing.sent_bytes()));
  if (!sharing.peers().empty())
    fmt::print(", now to {}", printable(fmt::format("{}", fmt::join(sharing.peers(), ", "))));
  fmt::print("\n");
}

void print(const Situation& situation) {
  const std::optional<worker::Status>& status = situation.worker;
  if (!situation.name.empty()) {
    fmt::print("{} ({})", printable(situation.name), fmt::join(situation.roles, ", "));
    if (situation.node_runs) fmt::print(": running");
    if (status && status->dispatcher().empty()) fmt::print(", not connected");
    if (status && !status->dispatcher().empty()) {
      fmt::print(", connected to {}", printable(status->dispatcher()));
    }
    fmt::print("\n");
  }
  if (situation.why.empty()) {
    std::size_t in_use = 0;
    for (const Task& task : status->tasks()) in_use += task.slots();
    fmt::print("computing in {} of {} slots\n", in_use, status->slots());
  } else {
    fmt::print("not computing: {}\n", printable(situation.why));
  }
  if (!status) return;
  if (!status->complaint().empty() && status->complaint() != situation.why &&
      status->denial().empty()) {
    fmt::print("last trouble: {}\n", printable(status->complaint()));
  }
  if (situation.why.empty() && is_withheld(status->node()))
    fmt::print("it starts no further task: {}\n", printable(withheld_text(status->node())));
  print_groups(status->groups());
  if (status->has_sharing()) print_sharing(status->sharing());
  print_tasks(*status);
}

int status() {
  const Situation situation = find_situation(Home::from_environment());
  const std::optional<control::SiteList> sites = survey_sites(Home::from_environment());
  if (!given.json) {
    print(situation);
    if (sites) fmt::print("\n");
    if (sites) print_sites(Home::from_environment(), *sites);
    return 0;
  }
  print_json({{"name", situation.name},
              {"roles", situation.roles},
              {"running", situation.node_runs},
              {"state", situation.state},
              {"why", situation.why},
              {"worker", situation.worker ? json_of(*situation.worker) : Json()},
              {"datapool", sites ? cli::json_of(*sites) : Json()}});
  return 0;
}

/// Also one that is stopped, or the private pool's while that runs.
bool has_worker(const Home& home) {
  if (!home.is_set_up()) return home.private_pool().node_id().has_value();
  const wire::NodeSettings settings = home.settings();
  return runs(settings, wire::WORKER) &&
         (!listens(settings) || !settings.has_slots() || settings.slots() > 0);
}

int pause_work() {
  const Home home = Home::from_environment();
  std::optional<Duration> length;
  if (given.length) length = parse_duration(*given.length);
  if (!has_worker(home)) {
    throw Error(ErrorCode::invalid,
                "nothing is paused, since " + home.folder().string() +
                    " has no worker; if this PC computes, run this in that worker's account and "
                    "with its P2HP_HOME. `p2hp hold JOB` holds a job");
  }
  worker::start_pause(home, length);
  const std::string text = pause_text(home);
  fmt::print(stderr, "{}\n", text.empty() ? "the pause is over already" : text);
  if (home.is_set_up() && !home.node_id())
    fmt::print(stderr, "the worker is not running; the pause holds when it starts\n");
  return 0;
}

int resume_work() {
  const bool was_paused = worker::end_pause(Home::from_environment());
  fmt::print(stderr, "{}; `p2hp status` says what this PC does\n",
             was_paused ? "resumed" : "it was not paused");
  return 0;
}

}  // namespace

void add_volunteer_commands(Command& p2hp) {
  p2hp.add("status",
           "Show what this PC is computing and for whom, or why not, and how the Datapool stands",
           "p2hp status", status)
      .json_flag(given.json);
  p2hp.add("pause", "Stop computing on this PC", "p2hp pause 1h", pause_work)
      .option("TIME", given.length, "For how long: 90s, 30m, 1h (default: until `p2hp resume`)");
  p2hp.add("resume", "End a pause", "p2hp resume", resume_work);
}

}  // namespace p2hp::cli

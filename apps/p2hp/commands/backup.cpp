#include "apps/p2hp/commands/backup.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "apps/p2hp/commands/connect.hpp"
#include "apps/p2hp/manage/site_report.hpp"
#include "apps/p2hp/node/settings.hpp"
#include "datapool/server/backup/back_up.hpp"
#include "datapool/server/backup/restore.hpp"
#include "fdtp/identity/sharing.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

void require_path(const std::string& folder) {
  if (folder.empty()) throw Error(ErrorCode::invalid, "the path is empty");
}

/// The snapshot is made on the master's disk.
void require_master(const Home& home) {
  const std::optional<control::SiteList> sites = survey_sites(home);
  if (!sites || sites->sites_size() < 2 || sites->master() == node_name(home.settings())) return;
  const std::string there =
      sites->master().empty() ? "" : "on " + printable(sites->master()) + ", or ";
  throw Error(ErrorCode::invalid,
              "this site is not the master; run `p2hp backup` " + there + "here after `p2hp down`");
}

std::string list_of(const std::vector<std::string>& names) {
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "));
}

/// Those who have left add up over the years.
std::string first_of(std::vector<std::string> names) {
  constexpr std::size_t most = 20;
  if (names.size() <= most) return list_of(names);
  const std::size_t more = names.size() - most;
  names.resize(most);
  return fmt::format("{} and {} more", list_of(names), more);
}

void tell_of_data(const datapool::RestoreReport& report) {
  if (report.replaced) {
    fmt::print(stderr, "what this home held is kept in {}\n", report.replaced->string());
  }
  if (report.lacking_blobs > 0) {
    fmt::print(stderr, "stored files that the backup lacks: {}; putting them again mends them\n",
               report.lacking_blobs);
  }
  for (const JobId job : report.outcome.cancelled) {
    fmt::print(stderr, "job {} was still taking tasks, and is cancelled; its results are kept\n",
               number(job));
  }
}

void tell_of_members(const datapool::RestoreReport& report, const std::string& date) {
  std::vector<std::string> members;
  for (const wire::Member& member : report.outcome.members) {
    if (member.role() == wire::DATAPOOL) continue;
    members.push_back(fmt::format("{} ({})", member.name(), role_name(member.role())));
  }
  fmt::print(stderr, "members as of {}{}: {}\nrevoked or left: {}\n", date,
             report.carried_over ? ", with those of the store that was here" : "", list_of(members),
             first_of(report.outcome.revoked));
  fmt::print(
      stderr,
      "{}anyone {}revoked since then is admitted again, as is anyone who joined since; "
      "shut each out with `p2hp revoke NAME` once the pool is up\n"
      "all invitations are void\n",
      report.carried_over ? "later revocations were carried over from that store; " : "warning: ",
      report.carried_over ? "else " : "");
}

void tell_of_sites(std::vector<std::string> sites, const std::string& own) {
  std::erase(sites, own);
  if (sites.empty()) return;
  fmt::print(stderr,
             "warning: this is now the only site; the former ones must never run again, or there "
             "would be two pools: {}\n",
             list_of(sites));
}

}  // namespace

int backup(const std::string& folder) {
  require_path(folder);
  const Home home = Home::from_environment();
  const datapool::BackupReport report =
      datapool::back_up(home, home / datapool_folder, folder, [&](const std::string& name) {
        require_master(home);
        wire::TakeSnapshot request;
        request.set_name(name);
        connect_briefly().call<wire::Done>(wire::DATAPOOL, request);
      });
  fmt::print(stderr,
             "backed up to {} (stored files: {}, of {} bytes); it holds the pool's keys, so keep "
             "it private\n",
             folder, report.blobs, report.bytes);
  for (const Digest& digest : report.lacking) {
    fmt::print(stderr,
               "error: the backup lacks {}, which is damaged or missing; delete it if it is there, "
               "and put the same content again\n",
               (home / datapool_folder / "blobs" / digest.hex()).string());
  }
  return report.lacking.empty() ? 0 : 1;
}

int restore(const std::string& folder) {
  require_path(folder);
  const Home home = shared_home(Home::from_environment());
  const datapool::RestoreReport report = datapool::restore(home, home / datapool_folder, folder);
  wire::NodeSettings settings = home.settings();
  settings.clear_machine();  // the next `up` makes its PC the server
  home.save(settings);
  const std::string date =
      fmt::format("{:%Y-%m-%d %H:%M:%S} UTC", fmt::gmtime(report.taken.time_since_epoch().count()));
  fmt::print(stderr, "restored the pool as it was at {}\n", date);
  tell_of_data(report);
  tell_of_members(report, date);
  tell_of_sites(report.sites, node_name(settings));
  fmt::print(stderr, "start it with `p2hp up`; add --listen HOST:PORT if {} is not on this PC\n",
             settings.listen());
  return 0;
}

}  // namespace p2hp::cli

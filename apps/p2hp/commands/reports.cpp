#include <fmt/format.h>

#include "apps/p2hp/commands/commands.hpp"
#include "apps/p2hp/commands/connect.hpp"
#include "apps/p2hp/commands/members.hpp"
#include "apps/p2hp/output/objects.hpp"
#include "apps/p2hp/output/replies.hpp"
#include "datapool/client/control_calls.hpp"
#include "datapool/client/joining.hpp"
#include "datapool/client/named_data.hpp"
#include "datapool/client/withdrawals.hpp"
#include "fdtp/control/access.pb.h"
#include "fdtp/control/pool.pb.h"
#include "fdtp/values/quantities.hpp"

namespace p2hp::cli {
namespace {

Json to_json(const wire::NameSummary& name) {
  return {{"name", name.name()},
          {"kind", name.folder() ? "folder" : "file"},
          {"files", name.files()},
          {"bytes", name.bytes()},
          {"stored", iso_date(name.stored())}};
}

std::string word_for(wire::Trust trust) {
  return in_lower_case(wire::Trust_Name(trust));
}

constexpr const char* worker_columns =
    "name,state,volunteer,excluded,trust,domain,running,usual_slots,hardware.cores,"
    "hardware.memory_bytes,version,software.sandbox,activity";

Row row_of_worker(const control::Worker& worker) {
  const auto if_known = [&](const std::string& cell) { return worker.has_version() ? cell : "-"; };
  return {worker.name(),
          worker.state(),
          worker.volunteer(),
          worker.excluded() ? "excluded" : word_for(worker.trust()),
          if_known(worker.domain()),
          if_known(fmt::format("{}/{}", worker.running(), worker.usual_slots())),
          if_known(fmt::to_string(worker.hardware().cores())),
          if_known(size_text(worker.hardware().memory_bytes())),
          if_known(worker.version()),
          if_known(worker.software().sandbox()),
          worker.activity()};
}

Row row_of_invitation(const control::Invitation& invitation) {
  return {invitation.id(),
          in_lower_case(control::Invitation::State_Name(invitation.state())),
          role_name(invitation.role()),
          fmt::to_string(invitation.uses_left()),
          local_date(control::seconds_of(invitation.expires())),
          or_dash(invitation.volunteer()),
          invitation.role() == wire::WORKER ? word_for(invitation.trust()) : "-",
          fmt::to_string(fmt::join(invitation.members(), ", "))};
}

Row row_of_credit(const control::Credit& credit) {
  std::vector<std::string> pcs;
  for (const control::Credit& worker : credit.workers()) pcs.push_back(worker.name());
  return {credit.name(), fmt::to_string(credit.tasks()),
          duration_text(std::chrono::duration<double>(credit.core_seconds())),
          fmt::to_string(fmt::join(pcs, ", "))};
}

Row row_of_name(const wire::NameSummary& name) {
  return {name.name(), name.folder() ? "folder" : "file", fmt::to_string(name.files()),
          size_text(name.bytes()), local_date(name.stored())};
}

/// Under the heading that the kind gives it.
Json to_json(control::Credit credit) {
  credit.clear_kind();
  const auto workers = std::exchange(*credit.mutable_workers(), {});
  Json json = json_of(credit);
  json.erase("workers");
  for (const control::Credit& worker : workers) json["workers"].push_back(to_json(worker));
  return json;
}

Json json_list(const auto& items) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(to_json(item));
  return list;
}

control::CreditList ask_for_credit() {
  const Home home = Home::from_environment();
  const wire::NodeSettings settings = home.is_set_up() ? home.settings() : wire::NodeSettings();
  const auto is = [&](wire::Role role) { return find_member(settings, role) != nullptr; };
  if (!is(wire::WORKER) || is(wire::OWNER) || is(wire::USER)) {
    datapool::Session session = connect_to_real_pool();
    return datapool::control_calls::read_all<control::CreditList>(session, control::GetCredit());
  }
  return unwrap<control::CreditList>(
      datapool::ask_as(home, settings, wire::WORKER, wrap(control::GetCredit())));
}

}  // namespace

int workers(bool json) {
  datapool::Session session = connect_to_real_pool();
  control::GetWorkers request;
  if (!json) request.add_fields(worker_columns);
  std::future<wire::Message> first = session.ask(wire::MONITOR, wrap(request));
  datapool::tell_of_doubted_jobs(session);
  auto list = unwrap<control::WorkerList>(first.get());
  datapool::control_calls::read_rest(session, request, list);
  return report_objects(list, list.workers(), json,
                        {"NAME", "STATE", "VOLUNTEER", "TRUST", "DOMAIN", "BUSY", "CORES", "MEMORY",
                         "VERSION", "SANDBOX", "ACTIVITY"},
                        row_of_worker,
                        "the pool has no workers; `p2hp invite` makes an invitation for one");
}

int invitations(bool json) {
  control::GetInvitations request;
  request.set_order("expires");
  datapool::Session session = connect_as_owner("invitations", "list invitations");
  const auto list = datapool::control_calls::read_all<control::InvitationList>(session, request);
  return report_objects(
      list, list.invitations(), json,
      {"ID", "STATE", "ROLE", "USES LEFT", "EXPIRES", "VOLUNTEER", "TRUST", "MEMBERS"},
      row_of_invitation, "there are no invitations; `p2hp invite` makes one");
}

int credit(bool json) {
  const control::CreditList all = ask_for_credit();
  std::vector<control::Credit> volunteers;
  std::vector<control::Credit> users;
  for (const control::Credit& credit : all.credits())
    (credit.kind() == control::Credit::USER ? users : volunteers).push_back(credit);
  if (json) {
    print_json({{"volunteers", json_list(volunteers)}, {"users", json_list(users)}});
    return 0;
  }
  print_list(volunteers, {"VOLUNTEER", "TASKS", "CORE TIME", "PCS"}, row_of_credit,
             "no work has been accepted yet");
  if (users.empty()) return 0;
  fmt::print("\n");
  print_list(users, {"FOR USER", "TASKS", "CORE TIME"}, row_of_credit, "");
  return 0;
}

int data_list(bool json) {
  datapool::Session session = connect_briefly();
  const std::vector<wire::NameSummary> names = datapool::named_data::list(session);
  if (json) {
    print_json(json_list(names));
  } else {
    print_list(names, {"NAME", "KIND", "FILES", "SIZE", "STORED"}, row_of_name,
               "nothing is stored; `p2hp data put` stores a file or folder");
  }
  return 0;
}

}  // namespace p2hp::cli

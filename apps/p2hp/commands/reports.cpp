#include <fmt/format.h>

#include "apps/p2hp/commands/commands.hpp"
#include "apps/p2hp/commands/connect.hpp"
#include "apps/p2hp/output/report.hpp"
#include "apps/p2hp/output/table.hpp"
#include "datapool/client/named_data.hpp"
#include "fdtp/values/quantities.hpp"

namespace p2hp::cli {
namespace {

const char* state_of(const wire::WorkerStatus& worker) {
  return worker.domain().empty() ? "offline" : "online";
}

Json to_json(const wire::WorkerStatus& worker) {
  const wire::WorkerHeartbeat& heartbeat = worker.heartbeat();
  Json json = {{"name", worker.name()},
               {"state", state_of(worker)},
               {"domain", worker.domain()},
               {"slots", heartbeat.slots()},
               {"running", heartbeat.running()}};
  if (!worker.has_heartbeat()) return json;
  const wire::Hardware& hardware = heartbeat.hardware();
  const wire::Software& software = heartbeat.software();
  json["version"] = software.version();
  json["hardware"] = {{"cores", hardware.cores()},
                      {"cpu", hardware.cpu()},
                      {"architecture", hardware.architecture()},
                      {"cpu_features", list_of(hardware.cpu_features())},
                      {"memory_bytes", hardware.memory_bytes()},
                      {"free_memory_bytes", hardware.free_memory_bytes()},
                      {"free_disk_bytes", hardware.free_disk_bytes()},
                      {"load_average", hardware.load_average()}};
  json["software"] = {{"operating_system", software.operating_system()},
                      {"kernel", software.kernel()},
                      {"libc", software.libc()},
                      {"programs", list_of(software.programs())},
                      {"sandbox", software.sandbox()}};
  return json;
}

Json to_json(const wire::NameSummary& name) {
  return {{"name", name.name()},
          {"kind", name.folder() ? "folder" : "file"},
          {"files", name.files()},
          {"bytes", name.bytes()},
          {"stored", iso_date(name.stored())}};
}

Row to_row(const wire::WorkerStatus& worker) {
  if (!worker.has_heartbeat()) return {worker.name(), state_of(worker)};
  const wire::WorkerHeartbeat& heartbeat = worker.heartbeat();
  return {worker.name(),
          state_of(worker),
          worker.domain(),
          fmt::format("{}/{}", heartbeat.running(), heartbeat.slots()),
          fmt::to_string(heartbeat.hardware().cores()),
          size_text(heartbeat.hardware().memory_bytes()),
          heartbeat.software().version(),
          heartbeat.software().operating_system(),
          heartbeat.software().sandbox()};
}

Row to_row(const wire::NameSummary& name) {
  return {name.name(), name.folder() ? "folder" : "file", fmt::to_string(name.files()),
          size_text(name.bytes()), local_date(name.stored())};
}

int report(const auto& items, bool json, const Row& heading, const char* if_none) {
  if (json) {
    Json list = Json::array();
    for (const auto& item : items) list.push_back(to_json(item));
    print_json(list);
  } else if (items.empty()) {
    fmt::print(stderr, "{}\n", if_none);
  } else {
    std::vector<Row> rows = {heading};
    for (const auto& item : items) rows.push_back(to_row(item));
    print_table(rows);
  }
  return 0;
}

}  // namespace

int workers(bool json) {
  const auto list =
      connect_to_real_pool().call<wire::WorkerList>(wire::MONITOR, wire::ListWorkers());
  return report(
      list.workers(), json,
      {"NAME", "STATE", "DOMAIN", "BUSY", "CORES", "MEMORY", "VERSION", "SYSTEM", "SANDBOX"},
      "the pool has no workers; `p2hp invite` makes an invitation for one");
}

int data_list(bool json) {
  datapool::Session session = connect_briefly();
  return report(datapool::named_data::list(session), json,
                {"NAME", "KIND", "FILES", "SIZE", "STORED"},
                "nothing is stored; `p2hp data put` stores a file or folder");
}

}  // namespace p2hp::cli

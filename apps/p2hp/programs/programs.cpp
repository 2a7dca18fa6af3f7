#include "sdk/main/programs.hpp"

#include <fmt/format.h>

#include "apps/p2hp/commands/connect.hpp"
#include "apps/p2hp/output/report.hpp"
#include "apps/p2hp/output/table.hpp"
#include "apps/p2hp/usage.hpp"
#include "fdtp/values/quantities.hpp"

namespace p2hp::cli {
namespace {

namespace programs = sdk::programs;

int publish(const std::string& path) {
  const datapool::Shipment program = programs::pack(path);
  datapool::Session session = connect_patiently();
  fmt::print("{}\n", programs::publish(session, program));
  return 0;
}

int list(bool json) {
  datapool::Session session = connect_briefly();
  Json records = Json::array();
  std::vector<Row> rows = {{"ID", "NAME", "SIZE"}};
  for (const programs::Published& program : programs::list(session)) {
    records.push_back({{"id", program.id}, {"name", program.name}, {"bytes", program.bytes}});
    rows.push_back({program.id, program.name, size_text(program.bytes)});
  }
  if (json) {
    print_json(records);
  } else if (records.empty()) {
    fmt::print(stderr, "no program is published; `p2hp program publish` stores one\n");
  } else {
    print_table(rows);
  }
  return 0;
}

int remove(const std::string& id) {
  datapool::Session session = connect_briefly();
  programs::remove(session, id);
  return 0;
}

}  // namespace

void add_program_commands(Command& p2hp) {
  static std::string path;
  static std::string id;
  static bool json = false;
  const char* example = "p2hp program publish ./shout";
  Command program = p2hp.add("program", "Keep subtask programs in the Datapool", example);
  program
      .add("publish", "Store a subtask program and print its id", example,
           [] { return publish(path); })
      .option("PATH", path, "A program that calls p2hp::serve");
  program.add("ls", "List your programs", "p2hp program ls", [] { return list(json); })
      .json_flag(json);
  program
      .add("rm", "Remove a program; jobs that use it go on",
           "p2hp program rm 5f0c1e9a7b3d42c68e10a4f7", [] { return remove(id); })
      .option("ID", id, "As `p2hp program ls` lists it");
}

}  // namespace p2hp::cli

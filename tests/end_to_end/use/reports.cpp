#include "tests/end_to_end/use/reports.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

namespace p2hp::test {
namespace {

Record find_record(const std::vector<Record>& records, const std::string& field,
                   const std::string& value) {
  for (const Record& record : records) {
    if (record.at(field) == value) return record;
  }
  return {};
}

}  // namespace

std::vector<Record> report(const Installation& home, const Words& command) {
  auto objects = nlohmann::json::parse(home.output_of(command + Words{"--json"}));
  if (!objects.is_array()) objects = nlohmann::json::array({objects});
  std::vector<Record> records;
  for (const nlohmann::json& object : objects) {
    Record& record = records.emplace_back();
    const nlohmann::json flat = object.flatten();
    for (const auto& item : flat.items()) {
      const nlohmann::json& value = item.value();
      record[item.key().substr(1)] = value.is_string() ? value.get<std::string>() : value.dump();
    }
  }
  return records;
}

Words column(const Installation& home, const Words& command, const std::string& field) {
  Words values;
  for (const Record& record : report(home, command)) values.push_back(record.at(field));
  return values;
}

Record job_record(const Installation& home, const std::string& id) {
  return find_record(report(home, {"jobs"}), "id", id);
}

Record worker_record(const Installation& home, const std::string& name) {
  return find_record(report(home, {"workers"}), "name", name);
}

bool worker_becomes(const Installation& home, const std::string& name, const std::string& state) {
  return eventually([&] { return worker_record(home, name)["state"] == state; });
}

void check_error(const Finished& command, int status, const std::string& words) {
  INFO("expected an error with \"" << words << "\"; got: " << command.err);
  CHECK(command.status == status);
  CHECK(command.out.empty());
  CHECK_THAT(command.err, Catch::Contains("error: ") && Catch::Contains(words));
}

}  // namespace p2hp::test

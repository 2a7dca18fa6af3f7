#include "sdk/main/programs.hpp"

#include <unistd.h>

#include "datapool/client/named_data.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::sdk::programs {
namespace {

namespace named_data = datapool::named_data;

constexpr std::string_view prefix = "programs/";
constexpr std::size_t id_bytes = 12;

std::string data_name(const std::string& id) {
  return std::string(prefix) + id;
}

std::string id_of(const wire::File& program) {
  return to_hex(program.blob().digest().substr(0, id_bytes));
}

/// The user, or a job that may put, can have stored anything under the name.
std::optional<wire::File> look_up(datapool::Session& session, const std::string& id) {
  if (id.size() != 2 * id_bytes) return std::nullopt;
  wire::GetName request;
  request.set_name(data_name(id));
  try {
    const Files files = session.call<wire::Listing>(wire::DATAPOOL, request).files();
    const bool is_program = files.size() == 1 && !is_single_file(files) &&
                            files[0].kind() == wire::File::EXECUTABLE && id_of(files[0]) == id;
    return is_program ? std::optional(files[0]) : std::nullopt;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found) throw;
    return std::nullopt;
  }
}

void add_executable(const fs::path& program, const std::string& what, datapool::Shipment& files) {
  std::error_code unreadable;
  if (!fs::is_regular_file(program, unreadable) || ::access(program.c_str(), X_OK) != 0) {
    throw Error(ErrorCode::invalid,
                what + " " + in_quotes(program.string()) + " is not an executable file");
  }
  files.add(program, program.filename());
}

}  // namespace

datapool::Shipment pack(const fs::path& program) {
  datapool::Shipment shipment;
  add_executable(program, "the subtask program", shipment);
  return shipment;
}

void add_validator(const fs::path& validator, datapool::Shipment& files) {
  add_executable(validator, "the validator", files);
  datapool::check_room_for_candidates(files.files());
}

std::string publish(datapool::Session& session, const datapool::Shipment& program) {
  std::string id = id_of(program.files()[0]);
  named_data::put(session, program, data_name(id));
  return id;
}

wire::File find(datapool::Session& session, const std::string& id) {
  if (std::optional<wire::File> program = look_up(session, id)) return std::move(*program);
  throw Error(ErrorCode::not_found,
              "you have published no program " + in_quotes(id) + "; see `p2hp program ls`");
}

std::vector<Published> list(datapool::Session& session) {
  std::vector<Published> published;
  for (const wire::NameSummary& data : named_data::list(session)) {
    if (!data.name().starts_with(prefix)) continue;
    const std::string id = data.name().substr(prefix.size());
    if (const auto program = look_up(session, id)) {
      published.push_back({id, program->path(), program->blob().size()});
    }
  }
  return published;
}

void remove(datapool::Session& session, const std::string& id) {
  find(session, id);
  named_data::remove(session, data_name(id));
}

}  // namespace p2hp::sdk::programs

#pragma once

#include <string>
#include <vector>

#include "datapool/client/session.hpp"
#include "datapool/client/shipment.hpp"

/// Subtask programs. A published one is its user's named data "programs/ID": a folder that holds
/// just the program. The id is the start of the program's digest.
namespace p2hp::sdk::programs {

struct Published {
  std::string id;
  std::string name;
  std::uint64_t bytes = 0;
};

/// The program under its file name. Throws unless it is an executable file.
datapool::Shipment pack(const fs::path& program);

/// Likewise, as the last of a job's files.
void add_validator(const fs::path& validator, datapool::Shipment& files);

/// Takes what `pack` gave, and returns the id.
std::string publish(datapool::Session& session, const datapool::Shipment& program);

/// Throws unless the id was published and still holds the content that it was made from.
wire::File find(datapool::Session& session, const std::string& id);

std::vector<Published> list(datapool::Session& session);

/// Jobs that were opened with it keep it.
void remove(datapool::Session& session, const std::string& id);

}  // namespace p2hp::sdk::programs

#pragma once

#include <string>
#include <vector>

#include "datapool/client/delivery.hpp"
#include "datapool/client/session.hpp"
#include "datapool/client/shipment.hpp"

/// Files and folders that a user keeps in the Datapool under names of their own.
namespace p2hp::datapool::named_data {

using datapool::Overwrite;

/// Reads a file, or a folder with all in it.
Shipment pack(const fs::path& source);

/// Returns once it is durable. It replaces what had the name.
void put(Session& session, const Shipment& content, const std::string& name);

/// Makes `target` the file, or a folder with the folder's files. A file goes inside a `target` that
/// is a folder. Files that are already there are skipped, so a repeat resumes; if one is there with
/// other content and may not be overwritten, nothing is written.
void get(Session& session, const std::string& name, const fs::path& target, Overwrite overwrite);

void remove(Session& session, const std::string& name);
std::vector<wire::NameSummary> list(Session& session);

}  // namespace p2hp::datapool::named_data

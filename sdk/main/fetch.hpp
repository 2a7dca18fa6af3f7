#pragma once

#include <string>

#include "datapool/client/session.hpp"

namespace p2hp::sdk {

/// The bytes of one of a job's files.
inline std::string fetch(datapool::Session& session, JobId job, const wire::Blob& blob) {
  const TemporaryFolder folder(session.scratch());
  session.get_files({{from_wire(blob), folder / "partial", folder / "whole"}}, job);
  return read_file(folder / "whole");
}

}  // namespace p2hp::sdk

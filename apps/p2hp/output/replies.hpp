#pragma once

#include "apps/p2hp/output/report.hpp"
#include "fdtp/control/encodings.hpp"

/// Control messages in what commands print with --json.
namespace p2hp::cli {

inline Json json_of(const control::Message& message) {
  return Json::parse(control::to_json(message));
}

}  // namespace p2hp::cli

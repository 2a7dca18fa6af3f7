#pragma once

#include "apps/p2hp/output/table.hpp"
#include "fdtp/control/encodings.hpp"

namespace p2hp::cli {

/// Prints the objects of a control message's reply as a JSON array, or as `print_list` does.
/// Returns the exit status 0.
int report_objects(const control::Message& reply, const auto& objects, bool json,
                   const Row& heading, const auto& row_of, std::string_view if_none = {}) {
  if (json) {
    fmt::print("{}", control::objects_in_json(reply));
  } else {
    print_list(objects, heading, row_of, if_none);
  }
  return 0;
}

}  // namespace p2hp::cli

#pragma once

#include <fmt/core.h>
#include <p2hp/error.hpp>

#include <string_view>

#include "fdtp/values/slips.hpp"
#include "fdtp/values/text.hpp"

/// For reading what people type, and telling them what is wrong with it.
namespace p2hp::monitor {

template <typename... Values>
Error invalid(fmt::format_string<Values...> why, Values&&... values) {
  return {ErrorCode::invalid, fmt::format(why, std::forward<Values>(values)...)};
}

/// Returns what `work` returns. Its errors come to start with `origin`, unless that is empty.
template <typename Work>
auto blaming(std::string_view origin, Work&& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (origin.empty()) throw;
    throw Error(error.code(), fmt::format("{}: {}", origin, error.what()));
  }
}

}  // namespace p2hp::monitor

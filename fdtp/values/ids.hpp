#pragma once

#include <cstdint>
#include <type_traits>

namespace p2hp {

enum class JobId : std::uint64_t {};

/// One connection, as one of its ends knows it. Never reused.
enum class LinkId : std::uint64_t { none = 0 };

/// Numbers a lease or a dispatcher's registration; a later one fences all earlier ones.
enum class Epoch : std::uint64_t { none = 0 };

/// A task's place in its job, from 0.
using TaskIndex = std::uint64_t;

/// An id as it travels and is printed.
template <typename Id>
constexpr std::underlying_type_t<Id> number(Id id) {
  return static_cast<std::underlying_type_t<Id>>(id);
}

}  // namespace p2hp

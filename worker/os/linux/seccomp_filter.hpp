#pragma once

#include <seccomp.h>

#include <cstdint>
#include <initializer_list>
#include <memory>

#include "fdtp/posix/descriptor.hpp"

namespace p2hp::worker {

/// Tests bits of an `int` argument. The kernel ignores the upper half of its register, so a filter
/// must too.
scmp_arg_cmp has_bits(unsigned argument, std::uint32_t mask, std::uint32_t value);

inline scmp_arg_cmp equals(unsigned argument, std::uint32_t value) {
  return has_bits(argument, UINT32_MAX, value);
}

inline scmp_arg_cmp differs(unsigned argument, std::uint32_t value) {
  return {argument, SCMP_CMP_NE, value, 0};
}

/// A seccomp filter in the making. It allows what no rule names, except for calls newer than the
/// rules, which seem not to exist.
class SeccompFilter {
 public:
  using Calls = std::initializer_list<int>;
  using Conditions = std::initializer_list<scmp_arg_cmp>;

  SeccompFilter();

  /// The calls fail with `error` when all the conditions hold.
  void refuse(Calls calls, int error, Conditions conditions = {});

  /// The calls wait for an answer from the listener when all the conditions hold.
  void refer(Calls calls, Conditions conditions = {});

  /// Binds the calling thread. Returns the listener, if any call is referred.
  Descriptor install() const;

 private:
  void add(std::uint32_t action, Calls calls, Conditions conditions);

  std::unique_ptr<void, decltype(&::seccomp_release)> rules_;
  bool refers_ = false;
};

}  // namespace p2hp::worker

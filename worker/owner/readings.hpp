#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fdtp/values/time.hpp"

/// What the probes have found. All texts are safe to show.
namespace p2hp::worker {

/// Somewhere that a person can be at work.
struct Source {
  std::string name;  ///< "terminal pts/3", "ann's desktop"
  /// How long it had had no input when the probe looked. Empty if that is unknown.
  std::optional<Duration> quiet;
  /// What told, or else what is missing and the next step.
  std::string remark;
};

/// The share of the whole PC's CPU that programs other than the worker and its tasks used.
struct CpuUse {
  Instant time;
  double percent = 0;
};

/// Other programs must have been calm for this long, so that a build's pauses let no task in.
inline constexpr Duration cpu_calm_time = 15s;

template <typename Value>
struct Reading {
  std::optional<Value> value;
  std::string trouble;  ///< Why there is none.
};

enum class Power { no_battery, mains, battery };

struct Desktops {
  std::vector<Source> sources;
  std::string logind;  ///< What it has told, or why it has not. For `doctor`.
};

struct Readings {
  Reading<std::vector<Source>> terminals;
  Reading<Desktops> desktops;
  /// The last input that no source shows any more: that of a session that has ended, or a wake-up.
  std::optional<Source> earlier;
  Reading<Power> power;
  Reading<std::vector<CpuUse>> cpu;  ///< Smoothed, back to `cpu_calm_time` ago; the newest last.

  /// Terminals, desktops and `earlier`; a probe that failed is a source that does not tell.
  std::vector<Source> sources() const;
};

}  // namespace p2hp::worker

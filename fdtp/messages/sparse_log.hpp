#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <string>

#include "fdtp/messages/allowance.hpp"

namespace p2hp {

/// For lines that a peer can cause at will: it passes 20 on at once, then one a minute, and counts
/// the others. For any thread.
class SparseLog {
 public:
  explicit SparseLog(std::function<void(const std::string&)> log) : log_(std::move(log)) {}

  void write(Instant now, const std::string& line);

 private:
  std::function<void(const std::string&)> log_;
  std::mutex mutex_;
  Allowance lines_{{.burst = 20, .interval = 1min}};
  std::uint64_t left_out_ = 0;
};

}  // namespace p2hp

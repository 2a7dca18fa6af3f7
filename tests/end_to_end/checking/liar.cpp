// Falsifies every result of a real worker before its core sees it. $LIE says how.

#include <cstdlib>
#include <random>

#include "worker/core/worker.hpp"

namespace p2hp::worker {

void tell_truth(Worker& core, Instant now, std::size_t slot, Progress&& progress,
                Outbox& out) asm("__real_" ON_PROGRESS);
void tell_lies(Worker& core, Instant now, std::size_t slot, Progress&& progress,
               Outbox& out) asm("__wrap_" ON_PROGRESS);

namespace {

void falsify(wire::Result& result, std::string_view manner) {
  static std::mt19937 dice{std::random_device()()};
  std::string& output = *result.mutable_output();
  if (manner == "counts") {
    for (char& byte : output) byte = char(dice() % (std::uint8_t(byte) + 1U));
  } else if (manner == "length") {
    output += '?';
  } else if (!output.empty()) {
    output = "lie " + std::to_string(dice()) + "\n";
  }
  if (result.files_size() >= 2) {
    result.mutable_files(0)->mutable_blob()->Swap(result.mutable_files(1)->mutable_blob());
  }
}

}  // namespace

void tell_lies(Worker& core, Instant now, std::size_t slot, Progress&& progress, Outbox& out) {
  const char* manner = std::getenv("LIE");
  for (wire::Result& result : progress.results) falsify(result, manner != nullptr ? manner : "");
  tell_truth(core, now, slot, std::move(progress), out);
}

}  // namespace p2hp::worker

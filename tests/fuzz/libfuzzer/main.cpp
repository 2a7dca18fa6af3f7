// libFuzzer's entry. Without P2HP_FUZZ_TARGET it lists the targets. With it, that target's samples
// are first written to the folder P2HP_FUZZ_CORPUS, if one is named.

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "fdtp/posix/files.hpp"
#include "tests/fuzz/catalogue.hpp"

namespace {

void (*chosen)(std::string_view) = nullptr;

void write_samples(const p2hp::fuzz::Target& target, const p2hp::fs::path& corpus) {
  for (std::size_t i = 0; i < target.samples.size(); ++i) {
    std::string sample;
    for (const std::string& piece : target.samples[i]) sample += piece;
    p2hp::write_file_durably(corpus / ("sample-" + std::to_string(i)), sample);
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  const char* const name = std::getenv("P2HP_FUZZ_TARGET");
  for (const p2hp::fuzz::Target& target : p2hp::fuzz::all_targets()) {
    if (name == nullptr) std::puts(target.name.c_str());
    if (name == nullptr || target.name != name) continue;
    chosen = target.run;
    if (const char* const corpus = std::getenv("P2HP_FUZZ_CORPUS")) write_samples(target, corpus);
  }
  if (chosen == nullptr) std::exit(name == nullptr ? 0 : 2);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  chosen({reinterpret_cast<const char*>(bytes), size});
  return 0;
}

// NOLINTEND(readability-identifier-naming)

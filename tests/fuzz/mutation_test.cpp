#include <catch2/catch.hpp>

#include <random>

#include "fdtp/values/text.hpp"
#include "tests/fuzz/catalogue.hpp"

namespace p2hp::fuzz {
namespace {

class Mutator {
 public:
  /// Catch2's `--rng-seed` gives other mutants.
  explicit Mutator(std::vector<Pieces> samples)
      : samples_(std::move(samples)), random_(Catch::rngSeed()) {}

  std::string next() {
    Pieces pieces = any_of(samples_);
    for (std::size_t count = below(4); count > 0; --count) rearrange(pieces);
    std::string bytes;
    for (const std::string& piece : pieces) bytes += piece;
    for (std::size_t count = below(2) * below(5); count > 0; --count) damage(bytes);
    return bytes;
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }

  template <typename Item>
  const Item& any_of(const std::vector<Item>& items) {
    return items[below(items.size())];
  }

  void rearrange(Pieces& pieces) {
    const std::string& other = any_of(any_of(samples_));
    std::string& piece = pieces[below(pieces.size())];
    const std::size_t choice = below(3);
    piece = choice == 0 ? "" : choice == 1 ? other : piece + other;
  }

  void damage(std::string& bytes) {
    const std::size_t at = below(bytes.size() + 1);
    const std::size_t choice = below(8);
    if (choice == 0) return bytes.resize(at);
    const std::size_t removed = below(2);
    const auto letter = static_cast<char>(choice < 5 ? ' ' + below(95) : below(256));
    bytes.replace(at, removed, choice == 1 ? 0 : 1, letter);
  }

  std::vector<Pieces> samples_;
  std::mt19937 random_;
};

TEST_CASE("every parser stands mutants of its samples") {
  for (const Target& target : all_targets()) {
    DYNAMIC_SECTION(target.name) {
      Mutator mutator(target.samples);
      for (int round = 0; round < target.rounds; ++round) {
        const std::string mutant = mutator.next();
        // Of the exact size, so that AddressSanitizer sees a read past the end.
        const std::vector<char> input(mutant.begin(), mutant.end());
        INFO(printable(mutant));
        REQUIRE_NOTHROW(target.run({input.data(), input.size()}));
      }
    }
  }
}

}  // namespace
}  // namespace p2hp::fuzz

#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "fdtp/posix/files.hpp"

struct evp_md_ctx_st;

namespace p2hp {

/// A SHA-256 digest.
class Digest {
 public:
  static constexpr std::size_t size = 32;

  /// Throws unless there are exactly 32 bytes.
  static Digest from_bytes(std::string_view bytes);
  static Digest of(std::string_view content);

  std::string_view bytes() const { return {bytes_.data(), size}; }
  std::string hex() const;
  auto operator<=>(const Digest&) const = default;

 private:
  std::array<char, size> bytes_{};
};

class Hasher {
 public:
  Hasher();
  void add(std::string_view bytes);
  /// Leaves the hasher as new.
  Digest finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

/// The name and length of immutable bytes.
struct Blob {
  Digest digest;
  std::uint64_t size = 0;

  static Blob of(std::string_view content) { return {Digest::of(content), content.size()}; }
  static Blob of_file(const fs::path& path);
  auto operator<=>(const Blob&) const = default;
};

/// Where a small file lies in a blob that holds many.
struct Bundled {
  Blob bundle;
  std::uint64_t offset = 0;
};

std::string to_hex(std::string_view bytes);

/// Unguessable bytes.
std::string random_secret(std::size_t size = 16);

/// Takes a time that says nothing about where the two differ.
bool is_same_secret(std::string_view shown, std::string_view right);

/// For a core's own generator.
std::uint64_t random_seed();

}  // namespace p2hp

#pragma once

#include <chrono>
#include <string>

#include "fdtp/transfer/landing.hpp"

namespace p2hp::datapool {

/// Immutable files named by their SHA-256, in one folder: the Datapool's data, and a worker's
/// cache. Any thread may call it.
class BlobStore {
 public:
  /// Creates the folder if it is missing.
  explicit BlobStore(const fs::path& folder);

  const fs::path& folder() const { return whole_; }
  fs::path path_of(const Digest& digest) const { return whole_ / digest.hex(); }

  /// By its name and size; the content is not read.
  bool has(const Blob& blob) const;

  /// Reads the file, removes it if it does not match its name, and says whether it is there now.
  bool verify(const Digest& digest) const;

  /// How a transfer receives a blob. Partial files are kept apart by `sender`, so that nobody can
  /// resume, or learn of, another's upload.
  transfer::Incoming incoming(const Blob& blob, const std::string& sender = "") const;

  void remove(const Digest& digest) const;

  /// Removes what cut transfers left and nobody has resumed for so long.
  void remove_partials(std::chrono::hours age) const;

 private:
  fs::path whole_;
  fs::path partial_;
};

}  // namespace p2hp::datapool

#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "fdtp/schema/listing.hpp"
#include "fdtp/transfer/data_channel.hpp"

namespace p2hp::datapool {

/// Local files on their way to the Datapool: what they will be called, and where their bytes are.
class Shipment {
 public:
  /// Reads and hashes a file, or a folder with all in it, following links. `as` is its path in the
  /// listing; an empty one stands for the listing as a whole.
  void add(const fs::path& source, const std::string& as);

  /// The bytes must outlive the shipment.
  void add_bytes(std::string_view bytes, const std::string& as);

  const Files& files() const { return files_; }

  /// Each content once.
  const std::vector<transfer::Outgoing>& outgoing() const { return outgoing_; }

 private:
  void add_folder(const fs::path& source, const std::string& as);
  void add_file(transfer::Outgoing content, const std::string& as, bool executable);
  wire::File* add_entry(const std::string& as);

  Files files_;
  std::vector<transfer::Outgoing> outgoing_;
  std::map<std::string, int> paths_;  // with their places in `files_`
  std::set<Digest> digests_;
  std::vector<fs::path> folders_above_;
};

}  // namespace p2hp::datapool

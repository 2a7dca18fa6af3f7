#pragma once

#include <p2hp/error.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace p2hp {

namespace datapool {
class Session;
}

/// ComLib: one-sided access to the data that a user keeps by name, the same that `p2hp data` shows.
/// Calls block, wait through an outage of the pool, and throw `Error` for what waiting cannot mend.
class Datapool {
 public:
  struct Entry {
    std::string name;
    bool is_folder = false;
    std::uint64_t files = 0;
    std::uint64_t bytes = 0;
  };

  explicit Datapool(std::shared_ptr<datapool::Session> session) : session_(std::move(session)) {}

  /// Each returns once the data is durable, and replaces what had the name.
  void put(const std::string& name, std::string_view bytes);
  void put_path(const std::string& name, const std::filesystem::path& file_or_folder);

  /// The bytes of a name that is not a folder.
  std::string get(const std::string& name);

  /// Writes the file or folder. It throws rather than replace a file that has other content.
  void get_path(const std::string& name, const std::filesystem::path& target);

  void remove(const std::string& name);
  std::vector<Entry> list();

 private:
  std::shared_ptr<datapool::Session> session_;
};

}  // namespace p2hp

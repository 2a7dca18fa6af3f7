#pragma once

#include <map>
#include <set>
#include <string>

#include "fdtp/posix/files.hpp"

namespace p2hp {

/// The marks by which a home tells the PC and folder that it was set up in from all others. None
/// is reliable alone: clones share an installation and a name, and parts and names change.
class Machine {
 public:
  /// This PC, with the folder that a home has on it.
  static Machine here(const fs::path& folder);

  /// From what `text` gave. Lines that it does not know are harmless.
  static Machine parse(const std::string& text);
  std::string text() const;

  std::string host() const { return first("host"); }
  fs::path folder() const { return first("folder"); }

  /// Fit to be a folder's name, and the same for as long as all of the PC's marks are.
  std::string label() const;

  /// Whether the two can be one PC, before and after a change of name, parts or system.
  bool resembles(const Machine& other) const;
  bool has_name_and_system_of(const Machine& other) const;

  /// True for a folder that was moved or was restored in its place, and false for a copy.
  bool has_folder_of(const Machine& other) const;

 private:
  enum class Match { unknown, same, different };

  Match compare(const std::string& kind, const Machine& other) const;
  std::string first(const std::string& kind) const;
  void add(const std::string& kind, const std::string& value);
  void add_from_file(const std::string& kind, const fs::path& file);

  std::map<std::string, std::set<std::string>> marks_;
};

/// The same for all processes of one running system, and for no other.
std::string mark_of_running_system();

}  // namespace p2hp

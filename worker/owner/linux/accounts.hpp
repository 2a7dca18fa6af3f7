#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "fdtp/posix/files.hpp"

namespace p2hp::worker {

/// Safe to show. "user 1000" if it has none.
std::string account_name(uid_t user);

/// That of the account, and `$HOME` if the account is this process's.
std::vector<fs::path> homes_of(uid_t user);

/// While it lives, a thread of root's has this user's rights: a session's bus admits nobody else,
/// and files that a user names must not be read as root. It does nothing for other users.
class ActingAs {
 public:
  explicit ActingAs(uid_t user);
  ActingAs(const ActingAs&) = delete;
  ~ActingAs();

 private:
  bool has_changed_ = false;
};

}  // namespace p2hp::worker

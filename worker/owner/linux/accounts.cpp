#include "worker/owner/linux/accounts.hpp"

#include <pwd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <functional>

#include "fdtp/values/text.hpp"

namespace p2hp::worker {
namespace {

std::string account_field(uid_t user, char* passwd::* field) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> texts;
  ::getpwuid_r(user, &entry, texts.data(), texts.size(), &found);
  return found == nullptr ? "" : std::invoke(field, entry);
}

/// The C library's `seteuid` would change every thread.
long set_user_of_thread(uid_t user) {
  return ::syscall(SYS_setresuid, -1L, long{user}, -1L);
}

}  // namespace

std::string account_name(uid_t user) {
  const std::string name = account_field(user, &passwd::pw_name);
  return name.empty() ? "user " + std::to_string(user) : printable(name);
}

std::vector<fs::path> homes_of(uid_t user) {
  std::vector<fs::path> homes;
  const char* variable = std::getenv("HOME");
  if (user == ::getuid() && variable != nullptr && *variable == '/') homes.emplace_back(variable);
  const std::string listed = account_field(user, &passwd::pw_dir);
  if (listed.starts_with('/')) homes.emplace_back(listed);
  return homes;
}

ActingAs::ActingAs(uid_t user) : has_changed_(user != 0 && ::geteuid() == 0) {
  if (has_changed_) checked(set_user_of_thread(user), "cannot act as " + account_name(user));
}

ActingAs::~ActingAs() {
  if (has_changed_) set_user_of_thread(0);
}

}  // namespace p2hp::worker

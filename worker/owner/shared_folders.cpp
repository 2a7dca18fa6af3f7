#include "worker/owner/shared_folders.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "fdtp/identity/sharing.hpp"
#include "fdtp/values/text.hpp"
#include "worker/os/software_places.hpp"
#include "worker/owner/linux/accounts.hpp"

namespace p2hp::worker {
namespace {

fs::path without_links(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(path, error);
  const fs::path plain = (error ? path : real).lexically_normal();
  return plain.has_filename() ? plain : plain.parent_path();
}

}  // namespace

std::string plain_folder(const std::string& value) {
  if (value.empty()) return value;
  const fs::path path = fs::absolute(value).lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

void check_shared_folder(const std::string& folder, const Home& home) {
  const auto refuse = [&](std::string_view why) {
    return Error(ErrorCode::invalid, fmt::format("cannot share {}: {}", in_quotes(folder), why));
  };
  if (folder.size() > limits::path_bytes || folder.find_first_of("\r\n") != std::string::npos) {
    throw refuse("its path is too long, or has a line break");
  }
  std::error_code error;
  if (!fs::is_directory(folder, error)) throw refuse("there is no such folder");
  if (plain_folder(folder) != folder) throw refuse("it must be a plain absolute path");
  const fs::path real = without_links(folder);
  if (real == "/") throw refuse("that is the whole PC; name the software's own folder");
  for (const fs::path& users_home : homes_of(::geteuid())) {
    if (!lies_in(without_links(users_home), real)) continue;
    throw refuse("tasks could read your whole home; name the software's own folder");
  }
  if (overlap(real, without_links(shared_home(home).folder()))) {
    throw refuse("tasks could read P2HP's keys or other jobs' files in " +
                 printable(shared_home(home).folder().native()));
  }
  for (fs::path above = real; above != "/"; above = above.parent_path()) {
    if (above.filename() == ".ssh" || above.filename() == ".gnupg" ||
        fs::exists(above / "identity/authority.pem", error)) {
      throw refuse("tasks could read the keys in " + printable(above.native()));
    }
  }
  if (!can_be_shown(real, folder) || !can_be_shown(real, real)) {
    throw refuse("tasks have their own folder there; keep the software elsewhere, such as in /opt");
  }
  if (!is_open_to_tasks(real)) {
    throw refuse("tasks could not read it; open it, and the folders above, to all users");
  }
}

}  // namespace p2hp::worker

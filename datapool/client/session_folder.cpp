#include "datapool/client/session_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>

#include "fdtp/values/digest.hpp"

namespace p2hp::datapool {
namespace {

constexpr const char* sessions_name = "sessions";
constexpr const char* jobs_name = "jobs";

/// Empty if the folder is gone, or if another holds it and `kind` says not to wait.
Descriptor lock_folder(const fs::path& folder, int kind) {
  Descriptor lock(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (lock && TEMP_FAILURE_RETRY(::flock(lock.get(), kind)) != 0) lock.close();
  return lock;
}

}  // namespace

SessionFolder::SessionFolder(const Home& home)
    : path_(home / sessions_name / to_hex(random_secret())), scratch_(path_ / "scratch") {
  make_private_folder(path_.parent_path());
  // A sweep must not meet the new folder before it is locked.
  const Descriptor no_sweep = lock_folder(path_.parent_path(), LOCK_SH);
  make_private_folder(scratch_);
  lock_ = lock_folder(path_, LOCK_EX);
  if (!lock_) throw os_error("cannot lock " + path_.string());
}

SessionFolder::~SessionFolder() {
  std::error_code left_for_a_sweep;
  fs::remove_all(scratch_, left_for_a_sweep);
  fs::remove(path_, left_for_a_sweep);
}

void SessionFolder::add_job(JobId job, bool keeps_results) const {
  write_all(open_file(path_ / jobs_name, O_WRONLY | O_CREAT | O_APPEND).get(),
            std::to_string(number(job)) + (keeps_results ? " cancel\n" : " remove\n"));
}

std::vector<wire::Message> SessionFolder::sweep(const Home& home) {
  std::vector<wire::Message> requests;
  const Descriptor no_newcomer = lock_folder(home / sessions_name, LOCK_EX | LOCK_NB);
  if (!no_newcomer) return requests;
  std::error_code left_for_the_next_sweep;
  for (const auto& entry : fs::directory_iterator(home / sessions_name, left_for_the_next_sweep)) {
    if (!lock_folder(entry, LOCK_EX | LOCK_NB)) continue;
    std::ifstream list(entry.path() / jobs_name);
    std::string ending;
    for (std::uint64_t job = 0; list >> job >> ending;) {
      wire::Message& request = requests.emplace_back();
      if (ending == "cancel") request.mutable_cancel_job()->set_job(job);
      if (ending != "cancel") request.mutable_remove_job()->set_job(job);
    }
    fs::remove_all(entry, left_for_the_next_sweep);
  }
  return requests;
}

}  // namespace p2hp::datapool

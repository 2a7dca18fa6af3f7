#include "worker/shell/spool_file.hpp"

#include "worker/shell/job_folder.hpp"

namespace p2hp::worker {
namespace {

/// A spool that cannot be read costs only the time to run its tasks again.
Spool read_spool(const fs::path& path) {
  Spool spool;
  if (!fs::exists(path)) return spool;
  const std::string bytes = read_file(path);
  const std::string body = bytes.substr(std::min(bytes.size(), Digest::size));
  if (!bytes.starts_with(Digest::of(body).bytes()) || !spool.ParseFromString(body)) spool.Clear();
  return spool;
}

}  // namespace

void write_spool(const fs::path& path, const Spool& spool) {
  if (spool.jobs().empty()) {
    fs::remove(path);
    return;
  }
  const std::string body = spool.SerializeAsString();
  write_file_durably(path, std::string(Digest::of(body).bytes()) + body);
}

Spool recover_spool(const fs::path& spool_path, const fs::path& jobs) {
  Spool spool = read_spool(spool_path);
  std::set<fs::path> kept;
  for (const Spool::Job& job : spool.jobs())
    kept.insert(jobs / JobFolder::name_for(Stay{job.stay()}));
  make_private_folder(jobs);
  for (const fs::directory_entry& entry : fs::directory_iterator(jobs)) {
    if (!kept.contains(entry.path())) fs::remove_all(entry);
  }
  return spool;
}

}  // namespace p2hp::worker

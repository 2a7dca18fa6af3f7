#include "sdk/main/resumption.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <ranges>

#include "datapool/client/job_calls.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::sdk {
namespace {

namespace job_calls = datapool::job_calls;

/// A resumable job's name ends with "@" and so many digits of its digest.
constexpr std::size_t mark_digits = 12;

/// Of the jobs of one name that nobody holds.
constexpr std::size_t most_kept = 32;
constexpr std::chrono::seconds longest_kept = std::chrono::days(7);

Digest digest_of(wire::JobSpec spec, const datapool::Shipment& files, std::string_view key) {
  spec.clear_deadline();
  spec.mutable_files()->MergeFrom(files.files());
  return Digest::of(std::string(Digest::of(key).bytes()) + spec.SerializeAsString());
}

bool is_sibling(const wire::JobStatus& other, const wire::JobStatus& job) {
  const std::size_t mark = job.name().size() - mark_digits;
  return other.id() != job.id() && other.owner() == job.owner() && other.warm() &&
         other.name().size() == job.name().size() &&
         other.name().starts_with(job.name().substr(0, mark)) &&
         other.name().find_first_not_of("0123456789abcdef", mark) == std::string::npos;
}

void remove_old_siblings(datapool::Session& session, const wire::JobStatus& job) {
  const std::vector<wire::JobStatus> jobs = job_calls::list(session);
  std::size_t kept = 0;
  for (auto other = jobs.rbegin(); other != jobs.rend(); ++other) {
    if (!is_sibling(*other, job)) continue;
    const bool is_old = job.submitted() - other->submitted() > longest_kept.count();
    Hold(other->name()).end([&] {
      if (is_old || ++kept > most_kept) job_calls::remove(session, JobId{other->id()});
    });
  }
}

}  // namespace

// Each job has a byte of one file, so that no lock files pile up.
Hold::Hold(std::string_view job_name)
    : file_(open_file(Home::from_environment() / "jobs.lock", O_RDWR | O_CREAT)),
      place_(std::stoll(std::string(job_name.substr(job_name.size() - mark_digits)), nullptr, 16)) {
  take();
}

void Hold::take() const {
  if (!lock(F_RDLCK, F_OFD_SETLKW)) throw os_error("cannot lock jobs.lock in $P2HP_HOME");
}

void Hold::end(const std::function<void()>& action_of_the_last) const {
  // Of two that end at once, neither could change its shared lock for a sole one.
  lock(F_UNLCK, F_OFD_SETLK);
  if (!lock(F_WRLCK, F_OFD_SETLK)) return;
  try {
    action_of_the_last();
  } catch (const Error&) {
    take();  // the job has not ended
    throw;
  }
  lock(F_UNLCK, F_OFD_SETLK);
}

bool Hold::lock(short kind, int command) const {
  struct flock range{.l_type = kind, .l_whence = SEEK_SET, .l_start = place_, .l_len = 1};
  return TEMP_FAILURE_RETRY(::fcntl(file_.get(), command, &range)) == 0;
}

Resumed resume_or_submit(datapool::Session& session, wire::JobSpec spec,
                         const datapool::Shipment& files, std::string_view key) {
  const std::string digest = digest_of(spec, files, key).hex();
  spec.set_name(spec.name().substr(0, limits::name_bytes - mark_digits - 1) + "@" +
                digest.substr(0, mark_digits));
  Hold hold(spec.name());
  wire::JobStatus job = job_calls::submit(session, std::move(spec), files, digest);
  const bool was_cancelled =
      job.state() == wire::JobStatus::CANCELLED && job.ending() == wire::JobStatus::BY_USER;
  if (was_cancelled || job.failed() > 0) {
    job_calls::retry(session, JobId{job.id()});
    job = job_calls::status(session, JobId{job.id()});
  }
  remove_old_siblings(session, job);
  return {std::move(hold), std::move(job)};
}

}  // namespace p2hp::sdk

#include "worker/shell/transfers.hpp"

#include <set>

#include "fdtp/identity/signatures.hpp"
#include "fdtp/schema/conversions.hpp"
#include "worker/owner/shared_folders.hpp"

namespace p2hp::worker {
namespace {

/// A private pool's jobs are the PC's owner's own, so they may lend it folders.
Preferences preferences_for(const wire::JobSpec& spec, const Home& home) {
  Preferences preferences = read_preferences(home);
  const Home owners = home_of_owner(home);
  if (owners.folder() == home.folder()) return preferences;
  for (const wire::SoftwareFolder& folder : spec.software()) {
    if (!folder.lent()) continue;
    if (const auto why = failure_in([&] { check_shared_folder(folder.path(), owners); }))
      throw Error(ErrorCode::corrupt, why->message());  // any other is tried again for ever
    preferences.shared_folders.push_back(folder.path());
  }
  return preferences;
}

}  // namespace

Transfers::Transfers(const Site& site, Areas& areas, Home home, std::string authority,
                     CoreAccess core)
    : site_(site),
      areas_(areas),
      home_(std::move(home)),
      authority_(std::move(authority)),
      core_(core) {
  for (auto& client : datapool_) client = site_.dial(stop_.get_token());
}

void Transfers::fetch(std::shared_ptr<JobFolder> folder, Description job, std::vector<Blob> blobs,
                      Outcome outcome, Refused refused) {
  const auto refusal = std::make_shared<std::optional<wire::Failure>>();
  auto work = [this, refusal, folder = std::move(folder), job = std::move(job),
               blobs = std::move(blobs)](datapool::FileClient& datapool) {
    if (!folder->is_laid_out()) {
      *refusal = failure_in([&] { verify_job(job->spec(), job->terms().owner(), authority_); });
      if (*refusal) return;
      folder->lay_out(*job, preferences_for(job->spec(), home_), datapool);
      show_surroundings(*job, folder->software());
    }
    folder->fetch(*job, blobs, datapool);
  };
  add(std::move(work), [refusal, outcome = std::move(outcome),
                        refused = std::move(refused)](const std::optional<Error>& failure) {
    *refusal ? refused((*refusal)->message()) : outcome(failure);
  });
}

void Transfers::upload(std::shared_ptr<JobFolder> folder, Description job, std::vector<Blob> blobs,
                       Outcome outcome) {
  auto work = [folder = std::move(folder), job = std::move(job),
               blobs = std::move(blobs)](datapool::FileClient& datapool) {
    std::vector<transfer::Outgoing> files;
    for (const Blob& blob : std::set(blobs.begin(), blobs.end())) {
      files.push_back({blob, folder->path_of(blob)});
    }
    datapool.put({job->job(), job->ticket()}, files);
  };
  add(std::move(work), std::move(outcome));
}

void Transfers::add(std::function<void(datapool::FileClient&)> work, Outcome outcome) {
  threads_.add([this, work = std::move(work), outcome = std::move(outcome)](std::size_t thread) {
    const std::optional<wire::Failure> failure = failure_in([&] { work(*datapool_[thread]); });
    core_.tell([outcome, failure] {
      outcome(failure ? std::optional(from_wire(*failure)) : std::nullopt);
    });
  });
}

void Transfers::show_surroundings(const wire::JobDescription& job, Software& software) {
  areas_.show(job.terms().owner(), site_.isolation, software);
  if (job.spec().has_group())
    software.environment.push_back("P2HP_WORKER=" + core_.shell.member().name);
  if (job.spec().group().has_gang())
    software.environment.push_back("P2HP_MPI_NAME=" + core_.shell.member().name);
}

}  // namespace p2hp::worker

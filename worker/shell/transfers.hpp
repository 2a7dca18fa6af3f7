#pragma once

#include <array>
#include <stop_token>

#include "worker/shell/areas.hpp"
#include "worker/shell/core_access.hpp"
#include "worker/shell/job_folder.hpp"

namespace p2hp::worker {

/// Moves jobs' files between the Datapool and their folders, on threads of its own. For the event
/// loop, where the outcomes are told too.
class Transfers {
 public:
  using Outcome = std::function<void(const std::optional<Error>& failure)>;
  using Refused = std::function<void(const std::string& why)>;

  /// `authority` is the pool's certificate.
  Transfers(const Site& site, Areas& areas, Home home, std::string authority, CoreAccess core);

  /// A folder's first fetch checks the job's signature and lays the job out. If the signature is
  /// not its owner's, `refused` is called in place of `outcome`.
  void fetch(std::shared_ptr<JobFolder> folder, Description job, std::vector<Blob> blobs,
             Outcome outcome, Refused refused);
  void upload(std::shared_ptr<JobFolder> folder, Description job, std::vector<Blob> blobs,
              Outcome outcome);

  /// Makes those under way fail soon, and all later ones. The destructor waits for the former.
  void break_off() { stop_.request_stop(); }

 private:
  /// So that one large file does not hold up every other job's.
  static constexpr std::size_t thread_count = 3;

  void add(std::function<void(datapool::FileClient&)> work, Outcome outcome);
  void show_surroundings(const wire::JobDescription& job, Software& software);

  const Site& site_;
  Areas& areas_;
  Home home_;
  std::string authority_;
  CoreAccess core_;
  std::stop_source stop_;
  std::array<std::unique_ptr<datapool::FileClient>, thread_count> datapool_;
  Errands threads_{thread_count, site_.idle_priority};
};

}  // namespace p2hp::worker

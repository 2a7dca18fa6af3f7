#pragma once

#include <vector>

#include "fdtp/identity/home.hpp"
#include "fdtp/schema/message.pb.h"
#include "fdtp/values/ids.hpp"

namespace p2hp::datapool {

/// What one session keeps in its home. The folder is locked while the session lives, so others can
/// clear up after one that was killed.
class SessionFolder {
 public:
  explicit SessionFolder(const Home& home);
  SessionFolder(const SessionFolder&) = delete;

  /// Leaves only the list of its jobs, if it has any.
  ~SessionFolder();

  /// For files in passing.
  const fs::path& scratch() const { return scratch_; }

  /// Records that the job is to end with the session: cancelled, or else removed.
  void add_job(JobId job, bool keeps_results) const;

  /// Removes the folders of the home's sessions that have ended, and returns the requests to the
  /// Datapool that end their jobs.
  static std::vector<wire::Message> sweep(const Home& home);

 private:
  fs::path path_;
  fs::path scratch_;
  Descriptor lock_;
};

}  // namespace p2hp::datapool

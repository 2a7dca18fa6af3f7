#pragma once

#include <functional>

#include "datapool/client/session.hpp"
#include "datapool/client/shipment.hpp"

namespace p2hp::sdk {

/// A main task's hold on a resumable job, which it may share with others of the same home. It ends
/// with the process, however that ends.
class Hold {
 public:
  /// Waits while another main task ends that job.
  explicit Hold(std::string_view job_name);

  /// After `end`, holds the job again.
  void take() const;

  /// Lets go. If nobody else holds the job, does the action before anybody can.
  void end(const std::function<void()>& action_of_the_last) const;

 private:
  bool lock(short kind, int command) const;

  Descriptor file_;
  off_t place_;
};

struct Resumed {
  Hold hold;
  wire::JobStatus job;
};

/// Finds the user's job with the same spec, files and key and has it go on, or else submits it.
/// Removes old jobs that were opened this way under the same name, and that nobody came back for.
Resumed resume_or_submit(datapool::Session& session, wire::JobSpec spec,
                         const datapool::Shipment& files, std::string_view key);

}  // namespace p2hp::sdk

#pragma once

#include <set>

#include "apps/p2hp/output/console.hpp"
#include "datapool/client/delivery.hpp"
#include "fdtp/schema/outputs.hpp"

namespace p2hp::cli {

/// Where a job's outputs go: --to and --force.
struct Destination {
  fs::path to = ".";
  bool force = false;
};

/// Throws unless `to` is a folder that can be written to, or can be created. It creates nothing.
void check_destination(const Destination& destination);

/// The command that delivers the job's results there.
std::string get_command(JobId job, const Destination& destination);

/// Brings the declared outputs of a chain's steps to their destination, and tells of those that it
/// cannot.
class Outputs {
 public:
  Outputs(datapool::Session& session, Console& console, Destination destination)
      : session_(session), console_(console), destination_(std::move(destination)) {}

  /// Steps must come in order, and each one's results as they were recorded.
  void place(const wire::JobStatus& step, std::size_t step_number,
             const std::vector<wire::Result>& results);

  /// Says how to get what was refused.
  void conclude(JobId job);

  std::uint64_t delivered() const { return files_ - refusals_.size(); }
  const std::vector<datapool::Delivery::Refusal>& refusals() const { return refusals_; }

 private:
  void begin_step(wire::JobStatus step);
  std::string path_for(TaskIndex index, const std::string& path, std::size_t step_number);
  void refuse(datapool::Delivery::Refusal refusal);

  datapool::Session& session_;
  Console& console_;
  Destination destination_;
  JobId step_{};
  wire::JobSpec spec_;
  std::optional<OutputPaths> paths_;
  /// Of a step that another follows, and of those before the present one.
  std::set<std::string> own_paths_;
  std::set<std::string> earlier_paths_;
  bool told_of_folders_ = false;
  std::uint64_t files_ = 0;
  std::vector<datapool::Delivery::Refusal> refusals_;
};

}  // namespace p2hp::cli

#pragma once

#include <map>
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

  /// Each step's results must come as they were recorded, and after those of earlier steps unless
  /// they replace withdrawn ones.
  void place(const wire::JobStatus& step, std::size_t step_number,
             const std::vector<wire::Result>& results);

  /// Removes the files that `place` wrote for these tasks, and keeps their paths for the results
  /// that replace them. Returns the tasks of which a file stays, since it was there before, has
  /// been changed or cannot be removed.
  RangeSet withdraw(std::size_t step_number, const RangeSet& tasks);

  /// Says how to get what was refused.
  void conclude(JobId job);

  std::uint64_t delivered() const { return files_ - refusals_.size(); }
  const std::vector<datapool::Delivery::Refusal>& refusals() const { return refusals_; }

 private:
  struct Placed {
    std::string name;  // in its task's folder
    std::string path;
    Blob blob;
    bool written = false;
  };

  struct Step {
    wire::JobSpec spec;
    OutputPaths paths;
    std::set<std::string> taken{};  // of a step that another follows
    std::multimap<TaskIndex, Placed> placed{};
    std::map<std::pair<TaskIndex, std::string>, std::string> vacated{};  // paths, by task and name
  };

  Step& step_for(wire::JobStatus status, std::size_t step_number);
  std::string path_for(TaskIndex index, const std::string& path, std::size_t step_number);
  bool remove(const Placed& file) const;
  void refuse(datapool::Delivery::Refusal refusal);

  datapool::Session& session_;
  Console& console_;
  Destination destination_;
  std::map<std::size_t, Step> steps_;
  bool told_of_folders_ = false;
  std::uint64_t files_ = 0;
  std::vector<datapool::Delivery::Refusal> refusals_;
};

}  // namespace p2hp::cli

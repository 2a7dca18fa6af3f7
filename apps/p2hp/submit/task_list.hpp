#pragma once

#include "apps/p2hp/submit/sources.hpp"
#include "datapool/client/session.hpp"

namespace p2hp::cli {

/// The tasks of a step: one for each item of its source and each combination of its sweeps, with
/// the last sweep changing fastest. They wait on disk between their upload and their job.
class TaskList {
 public:
  /// Reads and checks the whole source.
  TaskList(const monitor::Step& step, const fs::path& base);

  /// Of the whole step.
  std::uint64_t size() const { return source_->size() * combinations_; }

  std::vector<std::string> doubts() const { return source_->doubts(); }

  /// The places of those that are sent; at first all.
  const RangeSet& chosen() const { return chosen_; }

  /// Chooses so many, spread evenly and over every sweep.
  void choose_sample(std::uint64_t count);

  /// Puts the chosen tasks' own files in the Datapool, apart from those that `shared` has.
  void upload(datapool::Session& session, const datapool::Shipment& shared);

  /// After `upload`: adds the chosen tasks to the job, closes it, and waits until that is durable.
  void send(datapool::Session& session, JobId job) const;

 private:
  void set_parameters(wire::Task& task, std::uint64_t combination) const;

  std::unique_ptr<Source> source_;
  std::vector<monitor::Sweep> sweeps_;
  std::uint64_t combinations_ = 1;
  RangeSet chosen_;
  std::unique_ptr<TemporaryFolder> folder_;
};

}  // namespace p2hp::cli

#pragma once

#include <map>
#include <set>

#include "fdtp/schema/data.pb.h"
#include "tests/simulation/network.hpp"
#include "tests/simulation/workload.hpp"
#include "worker/core/worker.hpp"

namespace p2hp::simulation {

/// What machines reach apart from their message links.
class Surroundings {
 public:
  using Outcome = std::function<void(const std::optional<Error>&)>;

  virtual ~Surroundings() = default;
  virtual Timeline& timeline() = 0;
  virtual JobStory& story_of(const std::string& job_name) = 0;

  /// A transfer on the data channel. The outcome comes on the process's machine, unless that dies.
  virtual void transfer(Process& client, wire::Syn syn, Outcome outcome) = 0;
};

/// The slots and the disk of one worker. It outlives the worker's crashes, as a disk does.
class SimulatedPc : public worker::Pc {
 public:
  explicit SimulatedPc(Surroundings& world) : world_(world) {}

  /// It takes tasks, sends heartbeats, and never finishes anything.
  bool hangs = false;
  double chance_of_fault = 0;
  /// The name of a job whose files do not fit on its disk.
  std::string too_small_for;

  std::shared_ptr<Core> boot(Process& process, const worker::Options& options);

  /// Whether it runs nothing, and keeps no file and no result.
  bool is_clean() const { return running_.empty() && files_.empty() && spool_.jobs().empty(); }

  wire::WorkerHeartbeat describe() override { return {}; }
  void fetch(worker::Stay stay, worker::Description job,
             std::vector<worker::TaskBlob> inputs) override;
  void run(std::size_t slot, worker::Stay stay, worker::Description job,
           std::vector<wire::Task> tasks) override;
  void upload(worker::Stay stay, worker::Description job,
              std::vector<worker::TaskBlob> outputs) override;
  void discard(worker::Stay stay, RangeSet outputs) override;
  void end(worker::Stay stay) override;
  void save(worker::Spool spool) override;

 private:
  struct Batch {
    JobStory& story;
    worker::Progress progress;
    Duration elapsed{};
  };
  struct Files {
    RangeSet inputs;
    RangeSet outputs;
  };
  using Answer = void (worker::Worker::*)(Instant, worker::Stay, const std::optional<Error>&,
                                          Outbox&);

  bool is_running(std::size_t slot, const std::shared_ptr<Batch>& batch) const {
    return running_.contains(slot) && running_.at(slot) == batch;
  }
  void run_next(std::size_t slot, const std::shared_ptr<Batch>& batch);
  wire::Result result_of(Batch& batch, const wire::Task& task, std::size_t run);
  void report(std::size_t slot, worker::Progress progress);
  void transfer(worker::Stay stay, const wire::JobDescription& job, bool put,
                const std::vector<worker::TaskBlob>& blobs, Answer answer);

  Surroundings& world_;
  Process* process_ = nullptr;
  worker::Worker* core_ = nullptr;
  worker::Spool spool_;
  std::map<worker::Stay, Files> files_;
  std::map<std::size_t, std::shared_ptr<Batch>> running_;
};

}  // namespace p2hp::simulation

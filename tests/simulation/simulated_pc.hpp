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
  /// Tasks take so many times as long as on a usual PC.
  double slowness = 1;
  /// Every task fails in a millisecond.
  bool fails_everything = false;

  /// That a task's output is a random one.
  double chance_of_lie = 0;
  /// The name of a job whose signature it finds wrong.
  std::string refuses;
  /// Otherwise its validator finds two outputs to match if they are equal up to their last "=".
  bool validator_fails = false;
  std::uint64_t validations = 0;
  /// How often a slot has been held for the side slot. Its task does not slow down by that.
  unsigned times_held = 0;

  /// What its owner allows. It lasts through crashes.
  void allow(worker::Allowance allowance);
  const worker::Allowance& allowance() const { return allowance_; }
  void owner_comes() { rest(wire::WorkerHeartbeat::OWNER_ACTIVE); }
  void owner_leaves() { rest(wire::WorkerHeartbeat::NONE); }
  void rest(worker::Rest why);

  /// What its heartbeats say. A task that needs a program that is not here fails.
  std::uint64_t memory_bytes = 16 * limits::gibibyte;
  std::uint64_t free_disk_bytes = 100 * limits::gibibyte;
  std::set<std::string> programs;
  std::set<std::string> tags;
  std::set<std::string> shared_folders;

  std::shared_ptr<Core> boot(Process& process, const worker::Options& options);

  /// Whether it runs nothing, and keeps no file and no result.
  bool is_clean() const { return running_.empty() && held_.empty() && spool_.jobs().empty(); }

  wire::WorkerHeartbeat describe() override;
  void look_for(std::vector<std::string> names) override;
  void fetch(worker::Stay stay, worker::Description job, std::vector<Blob> blobs) override;
  void run(std::size_t slot, worker::Batch batch) override;
  void stop(std::size_t slot, RangeSet tasks, worker::Parting parting) override;
  void signal(std::size_t slot, int signal) override;
  void hold(std::size_t, bool held) override { times_held += held ? 1 : 0; }
  void freeze(bool frozen) override;
  void vacate() override {}
  void peek(std::size_t slot, wire::Peek request, std::uint64_t call) override;
  void upload(worker::Stay stay, worker::Description job, worker::Cargo cargo,
              std::vector<Blob> blobs) override;
  void release(worker::Stay stay, std::vector<Blob> blobs) override;
  void end(worker::Stay stay) override;
  void save(worker::Spool spool) override;

 private:
  /// A batch in its slot.
  struct Turn {
    std::size_t slot;
    worker::Description job;
    JobStory& story;
    worker::Progress progress;
    std::size_t width;
    Duration elapsed{};
    RangeSet stopped{};
    std::optional<wire::Task> task{};  // the one that runs
    std::size_t run = 0;               // its place in the story
    Instant began{};                   // by `task_clock`
  };
  using Shared = std::shared_ptr<Turn>;

  bool is_running(const Shared& turn) const {
    return running_.contains(turn->slot) && running_.at(turn->slot) == turn;
  }
  /// It stands still while tasks are frozen.
  Instant task_clock() const { return std::min(world_.timeline().now(), frozen_since_) - frozen_; }
  /// Does it after so much of that clock's time, if the turn's present task still runs then.
  void during_task(const Shared& turn, Duration time, std::function<void()> action);
  void run_next(const Shared& turn);
  void validate(const Shared& turn);
  Duration foresee(const Turn& turn, wire::Result& result) const;
  void keep_checkpointing(const Shared& turn);
  void add_checkpoint(Turn& turn);
  void finish_task(Turn& turn, wire::Result result);
  void break_off(const Shared& turn);
  void report(std::size_t slot, worker::Progress progress);
  void transfer(const wire::JobDescription& job, bool put, const std::vector<Blob>& blobs,
                const Surroundings::Outcome& outcome);

  Surroundings& world_;
  Process* process_ = nullptr;
  worker::Worker* core_ = nullptr;
  std::weak_ptr<Core> alive_;
  worker::Allowance allowance_;
  Instant frozen_since_ = never;
  Duration frozen_{};
  std::vector<std::function<void()>> after_thaw_;
  std::size_t slots_ = 0;
  std::vector<std::string> sought_;
  worker::Spool spool_;
  std::map<worker::Stay, std::multiset<Blob>> held_;
  std::set<worker::Stay> recovered_;  // their outputs may have been lost in a crash
  std::map<std::size_t, Shared> running_;
};

}  // namespace p2hp::simulation

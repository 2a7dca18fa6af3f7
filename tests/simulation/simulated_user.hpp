#pragma once

#include <vector>

#include "datapool/client/caller.hpp"
#include "tests/simulation/simulated_pc.hpp"

namespace p2hp::simulation {

/// A main task on the production `Caller`. After a crash it takes its jobs up where their stories
/// say it was.
class SimulatedUser {
 public:
  explicit SimulatedUser(Surroundings& world) : world_(world) {}

  std::shared_ptr<Core> boot(Process& process);
  void submit(JobStory& story);
  void cancel(JobStory& story);

  using Step = std::function<void(wire::Message&&)>;
  /// Repeats a request that the pool refuses for now.
  void ask(wire::Role role, const wire::Message& request, const Step& then);

 private:
  void with_clock(const std::function<void(std::int64_t)>& then);
  void with_uploaded(const wire::Syn& blobs, const std::function<void()>& then);
  void begin(JobStory& story);
  void on_submitted(JobStory& story, JobId id);
  void add_tasks(JobStory& story);
  void send_tasks(JobStory& story, std::int64_t clock);
  void retry(JobStory& story);
  void read_results(JobStory& story);

  Surroundings& world_;
  Process* process_ = nullptr;
  datapool::Caller* caller_ = nullptr;
  std::vector<JobStory*> stories_;
};

}  // namespace p2hp::simulation

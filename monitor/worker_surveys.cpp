#include "monitor/worker_surveys.hpp"

#include "fdtp/control/activity.pb.h"
#include "fdtp/control/selection.hpp"
#include "monitor/worker_view.hpp"

namespace p2hp::monitor {
namespace {

void hide_others_tasks(wire::WorkerHeartbeat& heartbeat, const Peer& asker) {
  if (asker.role == wire::OWNER) return;
  auto& tasks = *heartbeat.mutable_tasks();
  const auto is_others = [&](const wire::RunningTask& task) { return task.owner() != asker.name; };
  tasks.erase(std::remove_if(tasks.begin(), tasks.end(), is_others), tasks.end());
}

/// The Datapool knows each worker's standing, also while it is offline, and a dispatcher all else.
class WorkerSurvey : public Survey {
 public:
  WorkerSurvey(Peer asker, bool with_equipment) : asker_(std::move(asker)) {
    wire::ListWorkers question;
    question.set_without_equipment(!with_equipment);
    for_datapool = for_dispatchers = wrap(question);
  }

  bool add(const std::string&, wire::Message&& part) override {
    for (wire::WorkerStatus& worker : *part.mutable_worker_list()->mutable_workers())
      add_worker(std::move(worker));
    return true;
  }

  wire::Message answer(bool) override {
    drop_the_ended();
    wire::WorkerList list;
    for (auto& [name, worker] : workers_) *list.add_workers() = std::move(worker);
    return wrap(std::move(list));
  }

 protected:
  /// A temporary worker does not come back. An excluded one stays in sight, to be readmitted.
  void drop_the_ended() {
    std::erase_if(workers_, [](const auto& entry) {
      const wire::Standing& standing = entry.second.standing();
      return standing.temporary() && !standing.excluded() && entry.second.domain().empty();
    });
  }

  std::map<std::string, wire::WorkerStatus> workers_;

 private:
  void add_worker(wire::WorkerStatus&& worker) {
    wire::WorkerStatus& known = workers_[worker.name()];
    known.set_name(worker.name());
    if (worker.domain().empty()) {
      *known.mutable_standing() = std::move(*worker.mutable_standing());
    } else if (known.domain().empty()) {
      known.set_domain(worker.domain());
      known.set_set_aside_millis(worker.set_aside_millis());
      hide_others_tasks(*known.mutable_heartbeat() = std::move(*worker.mutable_heartbeat()),
                        asker_);
    } else {
      known.set_duplicated(true);
    }
  }

  Peer asker_;
};

class WorkerPageSurvey : public WorkerSurvey {
 public:
  WorkerPageSurvey(const Peer& asker, control::Page<control::WorkerList> page)
      : WorkerSurvey(asker, WorkerViewer(page).needs_equipment()), page_(std::move(page)) {}

  wire::Message answer(bool) override {
    drop_the_ended();
    add_standing_of_server();
    const WorkerViewer viewer(page_);
    // Each is freed while it is in the CPU's cache, and its memory serves for the next view.
    while (!workers_.empty())
      page_.add_if_matching(viewer.view_of(std::move(workers_.extract(workers_.begin()).mapped())));
    return wrap(page_.reply());
  }

 private:
  /// The server's own worker never joined, so it alone comes without a standing.
  void add_standing_of_server() {
    const auto lacks = [](const auto& entry) { return !entry.second.has_standing(); };
    if (std::ranges::count_if(workers_, lacks) != 1) return;
    wire::WorkerStatus& own = std::ranges::find_if(workers_, lacks)->second;
    own.mutable_standing()->set_volunteer(own.name());
    own.mutable_standing()->set_trust(wire::TRUSTED);
  }

  control::Page<control::WorkerList> page_;
};

class DomainSurvey : public Survey {
 public:
  DomainSurvey(const Situation& situation, const control::GetDomains& request) : page_(request) {
    for (const auto& [name, addresses] : situation.domains) {
      domains_[name].set_name(name);
      domains_[name].mutable_addresses()->Add(addresses.begin(), addresses.end());
    }
    for (const char* count : {"workers", "resting_workers", "slots", "busy_slots"}) {
      if (page_.needs(count)) for_dispatchers = wrap(control::CountWorkers());
    }
  }

  bool add(const std::string& name, wire::Message&& part) override {
    domains_[name].MergeFrom(unwrap<control::Domain>(std::move(part)));
    return true;
  }

  wire::Message answer(bool) override {
    for (auto& [name, domain] : domains_) page_.add_if_matching(std::move(domain));
    return wrap(page_.reply());
  }

 private:
  control::Page<control::DomainList> page_;
  std::map<std::string, control::Domain> domains_;
};

}  // namespace

std::unique_ptr<Survey> survey_of(const Situation& situation, wire::ListWorkers request) {
  return std::make_unique<WorkerSurvey>(situation.asker, !request.without_equipment());
}

std::unique_ptr<Survey> survey_of(const Situation& situation, control::GetWorkers request) {
  return std::make_unique<WorkerPageSurvey>(situation.asker,
                                            control::Page<control::WorkerList>(request));
}

std::unique_ptr<Survey> survey_of(const Situation& situation, control::GetDomains request) {
  return std::make_unique<DomainSurvey>(situation, request);
}

}  // namespace p2hp::monitor

#include "monitor/job_surveys.hpp"

#include "fdtp/schema/explanation.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::monitor {
namespace {

using Obstacle = wire::Explanation::Obstacle;

/// Such an obstacle is a whole domain's, and holds a job up only if no other domain can do better.
bool is_of_checking(const Obstacle& obstacle) {
  return obstacle.kind() == Obstacle::VOLUNTEERS || obstacle.kind() == Obstacle::TRUSTED_WORKER;
}

bool can_check(const wire::Explanation& part) {
  return part.fit_workers() + part.undecided_workers() + part.resting_workers() > 0 &&
         std::ranges::none_of(part.obstacles(), is_of_checking);
}

void merge(wire::Explanation& whole, const wire::Explanation& part) {
  whole.set_workers(whole.workers() + part.workers());
  whole.set_fit_workers(whole.fit_workers() + part.fit_workers());
  whole.set_undecided_workers(whole.undecided_workers() + part.undecided_workers());
  whole.set_resting_workers(whole.resting_workers() + part.resting_workers());
  whole.set_withheld_workers(whole.withheld_workers() + part.withheld_workers());
  for (const int rest : part.rests()) add_rest(whole, rest);
  whole.set_places(whole.places() + part.places());
  whole.set_running(whole.running() + part.running());
  for (const auto& obstacle : part.obstacles()) add_obstacle(whole, obstacle);
  for (const wire::RunningTask& task : part.tasks()) add_running(whole, task);
  for (const auto& pc : part.set_aside()) {
    if (whole.set_aside_size() < most_explained) *whole.add_set_aside() = pc;
  }
}

/// Null if it has ended, or is another user's.
const wire::JobShares* find_job(const Situation& situation, std::uint64_t id) {
  const wire::JobShares* const job = situation.jobs.find(JobId{id});
  const Peer& asker = situation.asker;
  return job != nullptr && (asker.role == wire::OWNER || job->terms().owner() == asker.name)
             ? job
             : nullptr;
}

class ExplanationSurvey : public Survey {
 public:
  ExplanationSurvey(const Situation& situation, wire::Explain request) {
    const wire::JobShares* const job = find_job(situation, request.job());
    if (job == nullptr) return;
    whole_ = situation.jobs.explain(*job);
    *request.mutable_terms() = job->terms();
    for_dispatchers = wrap(std::move(request));
  }

  bool add(const std::string&, wire::Message&& part) override {
    can_be_checked_ = can_be_checked_ || can_check(part.explanation());
    merge(whole_, part.explanation());
    return true;
  }

  wire::Message answer(bool complete) override {
    if (can_be_checked_ || !complete) {
      auto& obstacles = *whole_.mutable_obstacles();
      obstacles.erase(std::remove_if(obstacles.begin(), obstacles.end(), is_of_checking),
                      obstacles.end());
    }
    return wrap(std::move(whole_));
  }

 private:
  wire::Explanation whole_;
  bool can_be_checked_ = false;  // in some domain
};

/// Of two runs of a task, the asker gets the attempt that it has been following.
class PeekSurvey : public Survey {
 public:
  PeekSurvey(const Situation& situation, const wire::Peek& request) : followed_(request.attempt()) {
    if (find_job(situation, request.job()) != nullptr) for_dispatchers = wrap(request);
  }

  bool add(const std::string&, wire::Message&& part) override {
    const std::uint64_t attempt = part.peeked().attempt();
    if (attempt == 0 || (peeked_.attempt() != 0 && attempt != followed_)) return true;
    peeked_ = std::move(*part.mutable_peeked());
    return followed_ != 0 && attempt != followed_;
  }

  wire::Message answer(bool) override { return wrap(std::move(peeked_)); }

 private:
  std::uint64_t followed_;
  wire::Peeked peeked_;
};

/// It asks every domain, since a rank's worker may have moved.
class GangSurvey : public Survey {
 public:
  GangSurvey(const Situation& situation, wire::FollowGang request) {
    if (request.ByteSizeLong() > 2 * limits::peek_bytes)
      throw Error(ErrorCode::invalid, "a gang's standard input came in too large a piece");
    if (find_job(situation, request.job()) != nullptr) for_dispatchers = wrap(std::move(request));
    patience = 1s;
  }

  bool add(const std::string&, wire::Message&& part) override {
    whole_.MergeFrom(unwrap<wire::GangNews>(std::move(part)));
    whole_.set_domains(++domains_);
    return true;
  }

  wire::Message answer(bool) override { return wrap(std::move(whole_)); }

 private:
  wire::GangNews whole_;
  unsigned domains_ = 0;
};

}  // namespace

std::unique_ptr<Survey> survey_of(const Situation& situation, wire::FollowGang request) {
  return std::make_unique<GangSurvey>(situation, std::move(request));
}

std::unique_ptr<Survey> survey_of(const Situation& situation, wire::Explain request) {
  return std::make_unique<ExplanationSurvey>(situation, std::move(request));
}

std::unique_ptr<Survey> survey_of(const Situation& situation, wire::Peek request) {
  return std::make_unique<PeekSurvey>(situation, request);
}

}  // namespace p2hp::monitor

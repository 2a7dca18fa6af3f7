#include "datapool/server/ledger/waiting_room.hpp"

namespace p2hp::datapool {
namespace {

constexpr std::size_t most_waiting_per_link = 10'000;

}  // namespace

void WaitingRoom::count(LinkId link) {
  if (counts_[link] == most_waiting_per_link) {
    throw Error(ErrorCode::invalid, "too many requests wait on this link");
  }
  ++counts_[link];
}

void WaitingRoom::add_for_job(JobId job, Request&& request) {
  count(request.from.id);
  by_job_.emplace(job, std::move(request));
}

void WaitingRoom::add_enclosed(Instant now, Wait wait, Request&& request) {
  count(request.from.id);
  if (request.waits_until == never) request.waits_until = now + wait.limit;
  request.wait_is_over = std::move(wait.is_over);
  enclosed_.push_back(std::move(request));
}

std::vector<WaitingRoom::Request> WaitingRoom::take_for_jobs(const std::set<JobId>& changed) {
  std::vector<Request> woken;
  for (const JobId job : changed) {
    while (auto entry = by_job_.extract(job)) {
      --counts_[entry.mapped().from.id];
      woken.push_back(std::move(entry.mapped()));
    }
  }
  return woken;
}

std::vector<WaitingRoom::Request> WaitingRoom::take_enclosed(Instant now, const Books& books) {
  std::vector<Request> woken;
  for (auto next = enclosed_.begin(); next != enclosed_.end();) {
    const auto request = next++;
    if (now < request->waits_until && !request->wait_is_over(books)) continue;
    --counts_[request->from.id];
    woken.push_back(std::move(*request));
    enclosed_.erase(request);
  }
  return woken;
}

Instant WaitingRoom::due() const {
  Instant due = never;
  for (const Request& request : enclosed_) due = std::min(due, request.waits_until);
  return due;
}

std::set<LinkId> WaitingRoom::links() const {
  std::set<LinkId> links;
  for (const auto& [link, waiting] : counts_) links.insert(link);
  return links;
}

void WaitingRoom::forget(LinkId link) {
  if (counts_.erase(link) == 0) return;
  std::erase_if(by_job_, [&](const auto& entry) { return entry.second.from.id == link; });
  std::erase_if(enclosed_, [&](const Request& request) { return request.from.id == link; });
}

}  // namespace p2hp::datapool

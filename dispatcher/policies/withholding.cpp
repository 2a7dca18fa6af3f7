#include "dispatcher/policies/withholding.hpp"

#include "dispatcher/policies/places.hpp"
#include "fdtp/schema/node_state.hpp"

namespace p2hp::dispatcher::withholding {
namespace {

/// The worker then starts none of the job's tasks until it is given new ones.
void recall(const Worker& worker, const Holding& holding, Outbox& out) {
  if (holding.unfinished() == 0 || holding.job.terms().has_group()) return;
  wire::Recall request;
  request.set_job(number(holding.job.id));
  out.send(worker.link, wrap(request));
}

void evict(Roster& roster, const Worker& worker, Holding& holding, Outbox& out) {
  const RangeSet tasks = holding.unfinished_tasks();
  if (tasks.empty() || holding.job.terms().group().diagnostic()) return;
  roster.preempt(worker, holding, tasks, out);
}

}  // namespace

void follow_standing(Roster& roster, Worker& worker, Outbox& out) {
  const wire::NodeState& node = worker.standing().node();
  roster.set_withheld(worker, is_withheld(node));
  for (auto& [id, holding] : worker.holdings) {
    if (node.kind() == wire::NodeState::OFFLINE) {
      evict(roster, worker, holding, out);
    } else if (worker.is_withheld || holding.job.terms().on_hold()) {
      recall(worker, holding, out);
    }
  }
  roster.wake(worker);
}

void follow_terms(Roster& roster, Job& job, const wire::JobTerms& terms, Outbox& out) {
  const bool was_on_hold = job.terms().on_hold();
  wire::JobTerms& own = job.queue.terms();
  own.set_priority(terms.priority());
  own.set_rank(terms.rank());
  own.set_user_shares(terms.user_shares());
  own.set_project_shares(terms.project_shares());
  own.set_on_hold(terms.on_hold());
  roster.shares.of(own);
  roster.edit(job.id);
  if (terms.on_hold() == was_on_hold) return;
  places::count(roster, job, out);
  if (!terms.on_hold()) return;
  for (const LinkId link : job.holders) {
    const Worker& worker = roster.workers.at(link);
    recall(worker, worker.holdings.at(job.id), out);
  }
}

}  // namespace p2hp::dispatcher::withholding

#include "apps/p2hp/node/janitor.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "datapool/client/private_pool.hpp"
#include "datapool/client/session_folder.hpp"
#include "fdtp/schema/job_spec.hpp"

namespace p2hp::cli {

using datapool::PrivatePool;

Janitor::Janitor(Network& network, Home home)
    : loop_(network.loop()),
      home_(std::move(home)),
      caller_(std::nullopt, random_seed()),
      shell_(network, wire::OWNER, false, caller_),
      timer_(loop_, [this] { look_for_users(); }) {
  users_lock_ = open_file(home_ / PrivatePool::users_lock, O_RDWR | O_CREAT);
  loop_.on_signals({PrivatePool::last_user_signal}, [this] { look_for_users(); });
  timer_.ring_by(Clock::now() + check_interval);
}

void Janitor::look_for_users() {
  if (inspecting_) return;
  const bool alone = ::flock(users_lock_.get(), LOCK_EX | LOCK_NB) == 0;
  for (wire::Message& request : datapool::SessionFolder::sweep(home_)) end_job(std::move(request));
  if (!alone) return stay();
  inspecting_ = true;
  inspect_jobs({}, false);
}

void Janitor::inspect_jobs(JobId after, bool busy) {
  wire::ListJobs request;
  request.set_after(number(after));
  // The cancellations of one page are durable before the next page is answered.
  caller_.ask(wire::DATAPOOL, wrap(request), [this, busy](wire::Message&& answer) mutable {
    if (!answer.has_job_list()) return loop_.stop();
    const auto& jobs = answer.job_list().jobs();
    for (const wire::JobStatus& job : jobs) {
      if (has_ended(job)) continue;
      busy = busy || job.detached();
      wire::CancelJob cancellation;
      cancellation.set_job(job.id());
      if (!job.detached()) end_job(wrap(cancellation));
    }
    if (!jobs.empty()) return inspect_jobs(JobId{jobs.rbegin()->id()}, busy);
    if (!busy) return loop_.stop();  // with the lock held, so that a newcomer waits for the end
    inspecting_ = false;
    ::flock(users_lock_.get(), LOCK_UN);
    stay();
  });
  shell_.advance_soon();
}

void Janitor::end_job(wire::Message request) {
  // One that is refused is met again when the pool next has no user.
  caller_.ask(wire::DATAPOOL, std::move(request), [](wire::Message&&) {});
  shell_.advance_soon();
}

void Janitor::stay() {
  if (!fs::exists(home_.folder())) return loop_.stop();
  open_file(home_ / PrivatePool::busy_marker, O_WRONLY | O_CREAT);
  timer_.ring_by(Clock::now() + check_interval);
}

}  // namespace p2hp::cli

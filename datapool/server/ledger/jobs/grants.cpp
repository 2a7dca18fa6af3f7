#include "datapool/server/ledger/jobs/grants.hpp"

#include "datapool/server/ledger/components/attendance.hpp"
#include "datapool/server/ledger/jobs/deadlines.hpp"
#include "datapool/server/ledger/jobs/groups.hpp"
#include "datapool/server/ledger/jobs/inputs.hpp"
#include "fdtp/schema/conversions.hpp"
#include "fdtp/schema/job_spec.hpp"

namespace p2hp::datapool::grants {
namespace {

/// A grant of so few tasks brings their inputs, until one answer has so many bytes of them.
constexpr std::uint64_t most_tasks_with_inputs = 16;
constexpr std::size_t most_input_bytes = 64 * 1024;

bool is_current(Books& books, const std::string& dispatcher, Epoch epoch) {
  const auto current = books.records.get<record::Number>(Key(Table::dispatchers, dispatcher));
  return current && Epoch{current->value()} == epoch;
}

}  // namespace

wire::Grant grant_of(const std::string& dispatcher, Epoch epoch, JobId job, const RangeSet& tasks) {
  wire::Grant grant;
  grant.set_dispatcher(dispatcher);
  grant.set_epoch(number(epoch));
  grant.set_job(number(job));
  *grant.mutable_tasks() = to_wire(tasks);
  return grant;
}

void require_lease(Books& books, Epoch lease) {
  if (lease == Epoch::none || lease != Epoch{books.pool().lease()}) {
    throw Error(ErrorCode::stale, "another monitor leads now");
  }
}

void require_epoch(Books& books, const std::string& dispatcher, Epoch epoch) {
  if (!is_current(books, dispatcher, epoch)) {
    throw Error(ErrorCode::stale, "the dispatcher's epoch has been fenced");
  }
}

void begin_incarnation(Books& books) {
  record::Pool pool = books.pool();
  pool.set_incarnation(books.host.make_secret());
  // Epochs go on from a random number, so that none from another incarnation is valid by chance.
  pool.set_last_epoch(read_big_endian<7>(pool.incarnation()));
  pool.clear_lease();
  books.save(pool);
}

wire::Leadership begin_lease(Books& books) {
  if (books.pool().incarnation().empty()) begin_incarnation(books);
  wire::Leadership leadership;
  leadership.set_lease(number(books.next_epoch()));
  record::Pool pool = books.pool();
  pool.set_lease(leadership.lease());
  books.save(pool);

  for (const JobId job : JobBook::live_jobs(books)) {
    *leadership.add_jobs() = JobBook::find(books, job)->shares();
  }
  for (const auto& [name, epoch] : books.records.by_name<record::Number>(Table::dispatchers))
    (*leadership.mutable_dispatchers())[name] = epoch.value();
  return leadership;
}

wire::Registered enrol(Books& books, const wire::Enrol& request) {
  require_lease(books, Epoch{request.lease()});
  record::Number epoch;
  epoch.set_value(number(books.next_epoch()));
  books.records.put(Key(Table::dispatchers, request.dispatcher()), epoch);

  wire::Registered registered;
  registered.set_dispatcher(request.dispatcher());
  registered.set_epoch(epoch.value());
  registered.set_incarnation(books.pool().incarnation());
  for (const JobId job : JobBook::live_jobs(books)) {
    wire::JobTasks& held = *registered.add_jobs();
    held.set_job(number(job));
    *held.mutable_tasks() = to_wire(JobBook::find(books, job)->grant_of(request.dispatcher()));
  }
  return registered;
}

void fence(Books& books, const wire::Fence& request) {
  require_lease(books, Epoch{request.lease()});
  const std::string& dispatcher = request.dispatcher();
  if (!is_current(books, dispatcher, Epoch{request.epoch()})) return;
  books.records.erase(Key(Table::dispatchers, dispatcher));
  attendance::forget(books, dispatcher);
  for (const JobId id : JobBook::live_jobs(books)) {
    JobBook job = *JobBook::find(books, id);
    const RangeSet held = job.grant_of(dispatcher);
    // A gang's workers may yet find another dispatcher; its user judges whether they are lost.
    if (held.empty() || job.record().terms().group().has_gang()) continue;
    (job.status().group() ? groups::lose : deadlines::give_back)(
        books, job, job.take_granted(dispatcher, held));
    job.save();
  }
}

wire::GrantsMade make(Books& books, const wire::MakeGrants& request) {
  require_lease(books, Epoch{request.lease()});
  wire::GrantsMade made;
  std::size_t input_bytes = 0;
  for (const wire::MakeGrants::Offer& offer : request.offers()) {
    std::optional<JobBook> job = JobBook::find_live(books, JobId{offer.job()});
    if (!job || job->status().group() ||
        !is_current(books, offer.dispatcher(), Epoch{offer.epoch()}))
      continue;
    const RangeSet tasks =
        deadlines::take_soonest(books, *job, job->status().held() ? 0 : offer.count());
    job->give_to(offer.dispatcher(), tasks);
    job->save();
    wire::Grant& grant = *made.add_grants() =
        grant_of(offer.dispatcher(), Epoch{offer.epoch()}, job->id(), tasks);
    if (!has_inputs(job->status()) || tasks.size() > most_tasks_with_inputs ||
        input_bytes >= most_input_bytes)
      continue;
    input_bytes += (*grant.mutable_inputs() = inputs::read(books, *job, tasks)).ByteSizeLong();
  }
  return made;
}

wire::Grant claim(Books& books, const std::string& dispatcher, const wire::Claim& request) {
  require_epoch(books, dispatcher, Epoch{request.epoch()});
  const JobId id{request.tasks().job()};
  RangeSet tasks;
  if (std::optional<JobBook> job = JobBook::find_live(books, id)) {
    tasks = job->take_open(dispatcher, from_wire(request.tasks().tasks()));
    job->give_to(dispatcher, tasks);
    job->save();
  }
  return grant_of(dispatcher, Epoch{request.epoch()}, id, tasks);
}

void release(Books& books, const std::string& dispatcher, const wire::Release& request) {
  require_epoch(books, dispatcher, Epoch{request.epoch()});
  std::optional<JobBook> job = JobBook::find_live(books, JobId{request.tasks().job()});
  if (!job || job->status().group()) return;
  deadlines::give_back(books, *job,
                       job->take_granted(dispatcher, from_wire(request.tasks().tasks())));
  job->save();
}

}  // namespace p2hp::datapool::grants

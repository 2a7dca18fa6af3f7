#include "datapool/server/ledger/ledger.hpp"

#include <ranges>

#include "datapool/server/ledger/components/accounts.hpp"
#include "datapool/server/ledger/components/events.hpp"
#include "datapool/server/ledger/jobs/grants.hpp"
#include "datapool/server/ledger/jobs/job_book.hpp"
#include "datapool/server/ledger/jobs/jobs.hpp"
#include "datapool/server/ledger/members/exclusions.hpp"
#include "datapool/server/ledger/members/invitations.hpp"
#include "datapool/server/ledger/members/members.hpp"
#include "datapool/server/ledger/members/temporary_workers.hpp"
#include "datapool/server/ledger/requests.hpp"
#include "datapool/server/ledger/sites.hpp"
#include "fdtp/control/access.pb.h"

namespace p2hp::datapool {
namespace {

constexpr Duration expiry_interval = 1h;
constexpr Duration pause_on_full_disk = 1s;
/// Past this, each dispatcher reads only those of its own workers.
constexpr std::size_t most_standings_told = 100;

/// Commits what the action writes, or undoes it if the action throws.
void in_transaction(Store& store, const auto& action) {
  store.begin();
  try {
    action();
  } catch (const Error&) {
    store.abort();
    throw;
  }
  store.commit();
}

/// A grant promises nothing: after a crash every dispatcher registers again, learns which of its
/// grants are left, and claims the tasks that it is running.
bool may_be_lost(const wire::Message& news) {
  if (!news.has_shares_changed()) return news.has_grants_made();
  return std::ranges::none_of(news.shares_changed().jobs(), &wire::JobShares::ended);
}

}  // namespace

Ledger::Ledger(Store& store, Host& host, const wire::Endpoint& own,
               const std::optional<PoolClock>& clock)
    : store_(store),
      books_{Records(store), host, own.name()},
      directory_(addresses_in(own)),
      timekeeper_(books_, clock) {
  books_.services = &services_;
}

void Ledger::on_message(Instant, const Link& from, wire::Message&& message, Outbox&) {
  if (message.call() == 0) throw unexpected(message);
  queue_.push_back({from, std::move(message)});
}

void Ledger::on_link_lost(Instant, LinkId link, const Error&, Outbox&) {
  // Its sender cannot know whether these were carried out, and will repeat what it still wants.
  std::erase_if(queue_, [&](const Request& request) { return request.from.id == link; });
  forget(link);
}

void Ledger::forget(LinkId link) {
  directory_.forget(link);
  subscribers_.erase(link);
  cursors_.forget(link);
  services_.forget(link);
  takers_.forget(link);
  waiting_.forget(link);
}

Instant Ledger::advance(Instant now, Outbox& out) {
  try {
    if (std::vector<Request> questions = take_questions(); !questions.empty())
      commit_batch(now, std::move(questions), out);
    commit_batch(now, std::exchange(queue_, {}), out);
    sweep(now);
    store_.maintain();
  } catch (const StoreFailure& failure) {
    if (!failure.disk_full()) throw;
    abandon_batch(failure, out);
    return now + pause_on_full_disk;
  }
  if (books_.needs_sweeping || !books_.changed_topics.empty()) return now;
  Instant due = std::min({next_expiry_, timekeeper_.due(), waiting_.due(), takers_.due()});
  if (const auto expiry = services_.next_expiry())
    due = std::min(due, clock()->instant_of(*expiry));
  return due;
}

/// Those of links that only ask, if other requests would hold them up.
std::vector<Ledger::Request> Ledger::take_questions() {
  std::set<LinkId> working;
  for (const Request& request : queue_) {
    if (!is_question(request.message)) working.insert(request.from.id);
  }
  if (working.empty()) return {};
  std::vector<Request> questions;
  for (Request& request : std::exchange(queue_, {}))
    (working.contains(request.from.id) ? queue_ : questions).push_back(std::move(request));
  return questions;
}

void Ledger::commit_batch(Instant now, std::vector<Request> batch, Outbox& out) {
  in_transaction(store_, [&] { run_batch(now, std::move(batch), out); });
  if (unsynced_answers_.empty() ||
      !std::ranges::all_of(unsynced_answers_ | std::views::values, may_be_lost))
    store_.sync();
  for (auto& [link, answer] : unsynced_answers_) out.send(link, std::move(answer));
  unsynced_answers_.clear();
  in_batch_.clear();
}

void Ledger::run_batch(Instant now, std::vector<Request> batch, Outbox& out) {
  for (const Request& request : batch) in_batch_.insert(request.from.id);
  timekeeper_.read_clock(now_ = now);
  takers_.begin_batch(now, books_);
  timekeeper_.renew_quotas(now);
  for (Request& request : batch) handle(std::move(request), out);
  services_.expire(books_);
  timekeeper_.ring_alarms(now, disk_full_);
  for (auto& [link, answer] : takers_.end_batch(books_)) tell(link, std::move(answer));
  wake_waiting(out);
  tell_leader();
  tell_dispatchers();
  tell_subscribers();
}

void Ledger::tell_subscribers() {
  const bool disk_full = std::exchange(books_.output_waits, false) || books_.host.room() == 0;
  if (!disk_full) full_since_expiry_ = false;
  if (std::exchange(disk_full_, disk_full) != disk_full) directory_.announce_change();
  if (std::exchange(books_.directory_changed, false)) directory_.announce_change();
  if (!directory_.take_change()) return;
  const wire::Directory notice = directory();
  for (const auto& [link, member] : subscribers_) tell(link, wrap(for_member(notice, member)));
}

wire::Directory Ledger::directory() {
  wire::Directory directory = directory_.describe();
  sites::describe(books_, directory);
  directory.set_disk_full(disk_full_);
  directory.set_clock(books_.clock);
  for (std::string& name : members::revoked_names(books_)) directory.add_revoked(std::move(name));
  for (std::string& name : books_.records.names(Table::excluded))
    directory.add_excluded(std::move(name));
  return directory;
}

wire::Directory Ledger::for_member(wire::Directory directory, const Peer& member) {
  if (!is_user(member.role)) return directory;
  for (const JobId job : exclusions::doubted_jobs(books_, member.name)) {
    directory.add_doubted_jobs(number(job));
  }
  return directory;
}

/// Every member that keeps a link here subscribes. The other roles cut theirs when they hear.
void Ledger::cut_off_revoked(Outbox& out) {
  const std::vector<std::string> names = members::revoked_names(books_);
  for (const auto& [link, member] : std::map(subscribers_)) {
    if (!std::ranges::binary_search(names, member.name)) continue;
    out.close(link, revoked(member));
    forget(link);
  }
}

void Ledger::handle(Request&& request, Outbox& out) {
  const LinkId link = request.from.id;
  const std::uint64_t call = request.message.call();
  std::optional<wire::Message> reply;
  try {
    in_transaction(store_, [&] { reply = reply_to(request, out); });
  } catch (const StoreFailure&) {
    throw;
  } catch (const Error& refusal) {
    reply = wrap(to_wire(refusal));
  }
  if (!reply) return;
  reply->set_call(call);
  unsynced_answers_.emplace_back(link, std::move(*reply));
}

std::optional<wire::Message> Ledger::reply_to(Request& request, Outbox& out) {
  const LinkId link = request.from.id;
  wire::Message& message = request.message;
  if (Takers::serves(message)) return takers_.answer(books_, request.from, std::move(message));
  const Peer member = authorise(request.from.peer, message);
  if (members::is_revoked(books_, member.name)) throw revoked(member);
  if (message.has_revoke() || holds<control::RevokeInvitations>(message)) {
    auto reply =
        message.has_revoke() ? answer(books_, member, message) : serve_enclosed(request, member);
    cut_off_revoked(out);
    return reply;
  }
  if (message.has_enclosed()) return serve_enclosed(request, member);
  if (message.has_invite()) invitations::invite(books_, message.invite());
  if (message.has_locate()) {
    members::recognise(books_, member);
    subscribers_[link] = member;
  }
  if (message.has_invite() || message.has_locate()) return wrap(for_member(directory(), member));
  if (message.has_lead()) {
    wire::Endpoint endpoint;
    endpoint.set_name(member.name);
    *endpoint.mutable_addresses() = message.lead().addresses();
    if (const auto earlier = directory_.add_monitor({link, message.call(), endpoint})) {
      out.close(*earlier, Error(ErrorCode::stale, "this monitor has connected again"));
    }
    return std::nullopt;
  }
  if (message.has_read_results()) {
    cursors_.check(link, JobBook::open(books_, awaited_job(message), member),
                   message.read_results().cursor());
  }
  if (std::optional<wire::Message> reply = answer(books_, member, message)) return reply;
  const JobId job = awaited_job(message);
  waiting_.add_for_job(job, std::move(request));
  return std::nullopt;
}

std::optional<wire::Message> Ledger::serve_enclosed(Request& request, const Peer& member) {
  Outcome outcome =
      find_handler(member.role, request.message)
          ->serve({books_, member, request.from.id, request.message, now_ < request.waits_until});
  if (auto* reply = std::get_if<wire::Message>(&outcome)) return std::move(*reply);
  waiting_.add_enclosed(now_, std::get<Wait>(std::move(outcome)), std::move(request));
  return std::nullopt;
}

void Ledger::handle_all(std::vector<Request> requests, Outbox& out) {
  for (const Request& request : requests) in_batch_.insert(request.from.id);
  for (Request& request : requests) handle(std::move(request), out);
}

/// What a woken request does may wake others.
void Ledger::wake_waiting(Outbox& out) {
  do {
    std::vector<Request> woken = waiting_.take_enclosed(now_, books_);
    books_.changed_topics.clear();
    handle_all(std::move(woken), out);
  } while (!books_.changed_topics.empty());
  handle_all(waiting_.take_for_jobs(books_.changed_jobs), out);
}

/// With the batch's answers.
void Ledger::tell(LinkId link, wire::Message message) {
  in_batch_.insert(link);
  unsynced_answers_.emplace_back(link, std::move(message));
}

void Ledger::tell_leader() {
  const std::set<JobId> changed = std::exchange(books_.changed_jobs, {});
  if (const auto elected = directory_.elect()) {
    in_batch_.insert(elected->link);  // first: if the lease cannot be stored, it must ask again
    tell(elected->link, wrap(grants::begin_lease(books_), elected->call));
    const std::string& name = elected->endpoint.name();
    events::append(books_, {.kind = "service.leads",
                            .text = "the monitor " + name + " leads the pool",
                            .subjects = {name},
                            .details = {{"role", "monitor"}}});
    return;
  }
  if (changed.empty() || directory_.leader() == LinkId::none) return;
  wire::SharesChanged notice;
  for (const JobId id : changed) {
    wire::JobShares& shares = *notice.add_jobs();
    shares.set_job(number(id));
    shares.set_ended(true);
    if (const auto job = JobBook::find(books_, id)) shares = job->shares();
  }
  in_batch_.insert(directory_.leader());
  unsynced_answers_.emplace(unsynced_answers_.begin(), directory_.leader(),
                            wrap(std::move(notice)));
}

/// After the batch's answers, which may tell what was so before the change.
void Ledger::tell_dispatchers() {
  std::vector<wire::Message> notices;
  if (!books_.changed_terms.empty())
    notices.push_back(
        wrap(accounts::weighed_terms(books_, std::exchange(books_.changed_terms, {}))));
  const std::set<std::string> workers = std::exchange(books_.changed_standings, {});
  wire::StandingsChanged standings;
  standings.set_all(std::exchange(books_.all_standings_changed, false) ||
                    workers.size() > most_standings_told);
  if (!standings.all() && !workers.empty()) {
    *standings.mutable_workers() =
        members::standings_of(books_, {workers.begin(), workers.end()}).workers();
  }
  if (standings.all() || !workers.empty()) notices.push_back(wrap(std::move(standings)));
  for (const wire::Message& notice : notices) {
    for (const auto& [link, member] : subscribers_) {
      if (member.role == wire::DISPATCHER) tell(link, notice);
    }
  }
}

/// Whether the batch was written is unknown, which is just what a lost link tells its other end.
void Ledger::abandon_batch(const StoreFailure& failure, Outbox& out) {
  out.log(LogLevel::error, failure.what());
  timekeeper_.doubt();
  takers_.doubt();
  if (!in_batch_.empty()) {
    in_batch_.insert(directory_.leader());
    in_batch_.merge(waiting_.links());
  }
  for (const LinkId link : std::exchange(in_batch_, {})) {
    out.close(link, Error(ErrorCode::unavailable, "the Datapool's disk is full"));
    forget(link);
  }
  unsynced_answers_.clear();
}

void Ledger::sweep(Instant now) {
  if (now >= next_expiry_) {
    next_expiry_ = now + expiry_interval;
    // Dates alone must not decide this: after a jump of the clock a fresh upload would look old.
    const bool stays_full = std::exchange(full_since_expiry_, disk_full_) && disk_full_;
    books_.host.remove_abandoned_uploads();
    in_transaction(store_, [&] {
      references::expire_pins(books_, stays_full);
      temporary_workers::forget_expired(books_);
      invitations::forget_old(books_);
    });
  }
  if (!books_.needs_sweeping) return;
  store_.sync();  // a file may go only once the loss of its last reference is durable
  in_transaction(store_, [&] {
    books_.needs_sweeping = references::collect_garbage(books_) || jobs::sweep_removed(books_);
  });
}

}  // namespace p2hp::datapool

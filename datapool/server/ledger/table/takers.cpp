#include "datapool/server/ledger/table/takers.hpp"

#include "datapool/server/ledger/jobs/job_book.hpp"
#include "datapool/server/ledger/members/members.hpp"
#include "datapool/server/ledger/table/claims.hpp"
#include "datapool/server/ledger/table/table_keys.hpp"

namespace p2hp::datapool {
namespace {

using Call = wire::ClaimCall;
using Answer = wire::ClaimAnswer;

/// For a taker whose link is lost: enough to dial again and renew.
constexpr Duration last_chance = 3 * table::renewal_interval;
constexpr Duration heeding_time = 30s;
constexpr Duration sweep_interval = 1h;

void require_right(Books& books, const Peer& member, const Call& call) {
  const JobId job{call.taker().job()};
  if (!is_user(member.role)) {
    JobBook::open_by_ticket(books, job, member, call.ticket());
  } else if (job != JobId{}) {
    JobBook::open(books, job, member);
  }
}

void check_count(int count) {
  if (std::size_t(count) <= table::most_per_message) return;
  throw Error(ErrorCode::protocol, "too much is asked about the table at once");
}

}  // namespace

bool Takers::serves(const wire::Message& request) {
  return holds<wire::ClaimCalls>(request) || holds<wire::RingBells>(request) ||
         holds<wire::ListenToBells>(request) || holds<wire::GetTableKeys>(request);
}

std::optional<wire::Message> Takers::answer(Books& books, const Link& from,
                                            wire::Message&& request) {
  const Peer& member = from.peer;
  if (!is_user(member.role) && member.role != wire::WORKER) throw not_allowed(member, request);
  if (members::is_revoked(books, member.name)) throw revoked(member);
  if (holds<wire::ClaimCalls>(request)) {
    return wrap(serve(books, from, unwrap<wire::ClaimCalls>(std::move(request))));
  }
  if (holds<wire::GetTableKeys>(request)) {
    return wrap(
        table_keys::hand_out(books, member, unwrap<wire::GetTableKeys>(std::move(request))));
  }
  if (holds<wire::ListenToBells>(request)) {
    belfry_.listen(from.id, request.call());
    return std::nullopt;
  }
  const auto ringing = unwrap<wire::RingBells>(std::move(request));
  check_count(ringing.bells_size());
  for (const std::uint64_t bell : ringing.bells()) belfry_.ring(table::Bell{bell});
  wire::BellsRung rung;
  rung.set_are_heeded(now_ < heeded_until_);
  return wrap(std::move(rung));
}

wire::ClaimAnswers Takers::serve(Books& books, const Link& from, const wire::ClaimCalls& request) {
  check_count(request.calls_size());
  wire::ClaimAnswers answers;
  const Call* admitted = nullptr;
  for (const Call& call : request.calls()) {
    Answer& answer = *answers.add_answers();
    try {  // each call is checked before it writes
      const bool needs_right = call.verb() == Call::OFFER || call.verb() == Call::CLAIM;
      if (needs_right && (admitted == nullptr || admitted->ticket() != call.ticket() ||
                          admitted->taker().job() != call.taker().job())) {
        require_right(books, from.peer, call);
        books.require_room();
        admitted = &call;
      }
      serve(books, from, call, answer);
    } catch (const StoreFailure&) {
      throw;
    } catch (const Error& refusal) {
      *answer.mutable_failure() = to_wire(refusal);
    }
  }
  return answers;
}

void Takers::serve(Books& books, const Link& from, const Call& call, Answer& answer) {
  switch (call.verb()) {
    case Call::INSPECT:
      return answer.set_state(claims::inspect(books, call.value()));
    case Call::OFFER:
      last_turn_ = std::max(last_turn_ + 1, std::uint64_t(books.clock) << 16);
      return answer.set_state(claims::offer(books, call.value(), last_turn_));
    case Call::CLAIM:
      if (std::optional<wire::LinedValue> value = claims::claim(books, from.peer, call)) {
        *answer.mutable_value() = std::move(*value);
        renew(call.taker(), from.id);
        return answer.set_state(Answer::HELD);
      }
      heeded_until_ = now_ + heeding_time;
      return belfry_.watch(from.id, table::bell_of(Digest::from_bytes(call.value().line())));
    case Call::KEEP:
      return answer.set_state(claims::keep(books, from.peer, call) ? Answer::TAKEN
                                                                   : Answer::UNKNOWN);
    case Call::GIVE_BACK:
      return claims::give_back(books, from.peer, call);
    case Call::RENEW:
      if (!claims::holds_any(books, from.peer, call.taker())) return;
      renew(call.taker(), from.id);
      return answer.set_state(Answer::HELD);
    case Call::LEAVE:
      if (!claims::holds_any(books, from.peer, call.taker())) return;
      return claims::give_back_all(books, claims::prefix_of(call.taker()));
    default:
      throw Error(ErrorCode::protocol, "an unknown call about a claim");
  }
}

void Takers::renew(const wire::Taker& taker, LinkId link) {
  leases_[claims::prefix_of(taker)] = {now_ + table::claim_lease, link};
  leasing_links_.insert(link);
  next_lapse_ = std::min(next_lapse_, now_ + table::claim_lease);
}

void Takers::forget(LinkId link) {
  belfry_.forget(link);
  if (leasing_links_.erase(link) > 0) lost_links_.insert(link);
}

void Takers::begin_batch(Instant now, Books& books) {
  now_ = now;
  if (std::exchange(knows_takers_, true)) return;
  for (const std::string& prefix : claims::all_takers(books)) {
    leases_[prefix].end = now + table::claim_lease;
    next_lapse_ = now;
  }
}

void Takers::end_leases(Books& books) {
  next_lapse_ = never;
  for (auto entry = leases_.begin(); entry != leases_.end();) {
    Lease& lease = entry->second;
    if (lost_links_.contains(lease.link)) lease.end = std::min(lease.end, now_ + last_chance);
    if (lease.end > now_) {
      // Not for each lease by itself: all are looked at every time.
      next_lapse_ = std::min(next_lapse_, std::max(lease.end, now_ + 500ms));
      ++entry;
      continue;
    }
    claims::give_back_all(books, entry->first);
    entry = leases_.erase(entry);
  }
  lost_links_.clear();
}

Belfry::Answers Takers::end_batch(Books& books) {
  if (now_ >= next_lapse_ || !lost_links_.empty()) end_leases(books);
  if (now_ >= next_sweep_) {
    const std::optional<std::string> rest = claims::forget_expired(books, swept_to_);
    swept_to_ = rest.value_or("");
    if (!rest) next_sweep_ = now_ + sweep_interval;
  }
  for (const Digest& line : std::exchange(books.refilled_lines, {})) {
    belfry_.ring(table::bell_of(line));
  }
  return belfry_.tell();
}

Instant Takers::due() const {
  return std::min(next_lapse_, next_sweep_);
}

}  // namespace p2hp::datapool

#include "datapool/server/ledger/table/claims.hpp"

#include "datapool/server/ledger/table/claim_records.pb.h"
#include "fdtp/schema/claims.hpp"
#include "fdtp/slot/table_calls.hpp"

namespace p2hp::datapool::claims {
namespace {

using Answer = wire::ClaimAnswer;
using Row = std::string;

/// The table's own clock for a value starts a little before or after the offer.
constexpr std::chrono::milliseconds memory = table::longest_life + 1h;
constexpr std::size_t rows_per_sweep = 2000;
constexpr std::size_t claim_bytes = 8;

Row row_of(const Key& key) {
  return Row(std::string_view(key));
}

Digest line_of(const wire::LinedValue& value) {
  return Digest::from_bytes(value.line());
}

Key offered_key(const wire::LinedValue& value) {
  if (value.identity().size() != table::identity_bytes) {
    throw Error(ErrorCode::protocol, "a value's identity must have 16 bytes");
  }
  return Key(Table::offered_values, line_of(value), value.identity());
}

Key queued_key(const Digest& line, std::uint64_t turn, std::string_view identity) {
  return Key(Table::queued_values, line, turn, identity);
}

Key claim_key(const wire::Taker& taker, std::uint64_t claim) {
  return Key(Table::claims, taker.job(), taker.task(), taker.id(), claim);
}

record::OfferedValue offered(Books& books, const wire::LinedValue& value) {
  return books.records.get_or_blank<record::OfferedValue>(offered_key(value));
}

void queue(Books& books, const wire::LinedValue& value, record::OfferedValue known) {
  known.set_state(Answer::QUEUED);
  books.records.put(offered_key(value), known);
  books.records.put(queued_key(line_of(value), known.turn(), value.identity()), value);
  books.refilled_lines.insert(line_of(value));
}

std::optional<record::HeldValue> held_by(Books& books, const Peer& member, std::string_view row) {
  std::optional<record::HeldValue> held = books.records.get<record::HeldValue>(row);
  if (held && held->member() != member.name) {
    throw Error(ErrorCode::denied, "that claim is another member's");
  }
  return held;
}

void release(Books& books, std::string_view row, const wire::LinedValue& value) {
  books.records.erase(row);
  queue(books, value, offered(books, value));
}

void make_final(Books& books, const wire::Taker& taker, std::uint64_t claim,
                const wire::LinedValue& value) {
  record::OfferedValue known = offered(books, value);
  known.set_state(Answer::TAKEN);
  known.set_taker(taker.id());
  known.set_claim(claim);
  books.records.put(offered_key(value), known);
  books.records.erase(claim_key(taker, claim));
}

wire::Taker taker_of(JobId job, const wire::Result& result) {
  wire::Taker taker;
  taker.set_job(number(job));
  taker.set_task(result.index());
  taker.set_id(result.takes().taker());
  return taker;
}

}  // namespace

std::string prefix_of(const wire::Taker& taker) {
  return row_of(Key(Table::claims, taker.job(), taker.task(), taker.id()));
}

State inspect(Books& books, const wire::LinedValue& value) {
  return offered(books, value).state();
}

State offer(Books& books, const wire::LinedValue& value, std::uint64_t turn) {
  record::OfferedValue known = offered(books, value);
  if (known.state() != Answer::UNKNOWN) return known.state();
  known.set_turn(turn);
  known.set_expires(books.clock + memory.count());
  wire::LinedValue plain = value;
  plain.DiscardUnknownFields();
  queue(books, plain, known);
  return Answer::UNKNOWN;
}

std::optional<wire::LinedValue> claim(Books& books, const Peer& member,
                                      const wire::ClaimCall& call) {
  const Key row = claim_key(call.taker(), call.claim());
  if (const auto repeated = held_by(books, member, row)) return repeated->value();
  const Key line(Table::queued_values, line_of(call.value()));
  record::HeldValue held;
  books.records.scan<wire::LinedValue>(line, line, [&](std::string_view, wire::LinedValue&& first) {
    *held.mutable_value() = std::move(first);
    return false;
  });
  if (!held.has_value()) return std::nullopt;
  const wire::LinedValue& value = held.value();
  record::OfferedValue known = offered(books, value);
  known.set_state(Answer::HELD);
  held.set_member(member.name);
  books.records.erase(queued_key(line_of(value), known.turn(), value.identity()));
  books.records.put(offered_key(value), known);
  books.records.put(row, held);
  return value;
}

bool keep(Books& books, const Peer& member, const wire::ClaimCall& call) {
  if (const auto held = held_by(books, member, claim_key(call.taker(), call.claim()))) {
    make_final(books, call.taker(), call.claim(), held->value());
    return true;
  }
  const record::OfferedValue known = offered(books, call.value());
  return known.state() == Answer::TAKEN && known.taker() == call.taker().id() &&
         known.claim() == call.claim();
}

void give_back(Books& books, const Peer& member, const wire::ClaimCall& call) {
  const Key row = claim_key(call.taker(), call.claim());
  if (const auto held = held_by(books, member, row)) release(books, row, held->value());
}

void give_back_all(Books& books, std::string_view prefix) {
  for (const Row& row : books.records.keys(prefix)) {
    release(books, row, books.records.get<record::HeldValue>(row)->value());
  }
}

bool holds_any(Books& books, const Peer& member, const wire::Taker& taker) {
  const std::vector<Row> first = books.records.keys(prefix_of(taker), 1);
  return !first.empty() && held_by(books, member, first[0]).has_value();
}

std::set<std::string> all_takers(Books& books) {
  std::set<std::string> prefixes;
  for (const Row& row : books.records.keys(Key(Table::claims))) {
    prefixes.insert(row.substr(0, row.size() - claim_bytes));
  }
  return prefixes;
}

bool job_has_any(Books& books, JobId job) {
  return books.records.has_any(Key(Table::claims, job));
}

bool have_lapsed(Books& books, JobBook& job, const std::string& dispatcher,
                 const wire::Result& result) {
  if (!result.has_takes() || !job.is_open(dispatcher, result.index())) return false;
  const RangeSet wanted = from_wire(result.takes().claims());
  std::uint64_t found = 0;
  for (const Row& row : books.records.keys(prefix_of(taker_of(job.id(), result)))) {
    found += wanted.contains(last_number_in(row));
  }
  return found != wanted.size();
}

void conclude(Books& books, JobId job, const wire::Result& result) {
  const wire::Taker taker = taker_of(job, result);
  if (result.failure().empty()) {
    const RangeSet kept = from_wire(result.takes().claims());
    for (const Row& row : books.records.keys(prefix_of(taker))) {
      if (!kept.contains(last_number_in(row))) continue;
      make_final(books, taker, last_number_in(row),
                 books.records.get<record::HeldValue>(row)->value());
    }
  }
  give_back_all(books, Key(Table::claims, job, result.index()));
}

std::optional<std::string> forget_expired(Books& books, const std::string& from) {
  const Row table = row_of(Key(Table::offered_values));
  std::vector<Row> doomed;
  std::optional<std::string> next;
  std::size_t seen = 0;
  const auto look_at = [&](std::string_view rest, const record::OfferedValue& known) {
    if (++seen > rows_per_sweep) {
      next = rest;
    } else if (known.expires() < books.clock && known.state() != Answer::HELD) {
      doomed.push_back(table + std::string(rest));
      doomed.push_back(
          row_of(queued_key(Digest::from_bytes(rest.substr(0, Digest::size)), known.turn(),
                            rest.substr(Digest::size, table::identity_bytes))));
    }
    return !next;
  };
  books.records.scan<record::OfferedValue>(table, table + from, look_at);
  for (const Row& row : doomed) books.records.erase(row);
  return next;
}

}  // namespace p2hp::datapool::claims

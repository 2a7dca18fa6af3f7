#include "datapool/server/ledger/table/table_keys.hpp"

#include "datapool/server/ledger/jobs/job_book.hpp"
#include "datapool/server/ledger/table/claim_records.pb.h"
#include "fdtp/identity/name_keys.hpp"
#include "fdtp/schema/claims.hpp"

namespace p2hp::datapool::table_keys {
namespace {

Digest secret_of(Books& books, const std::string& space) {
  const Key key(Table::table_secret);
  std::optional<record::TableSecret> pool = books.records.get<record::TableSecret>(key);
  if (!pool) {
    pool.emplace().set_secret(books.host.make_secret());
    books.records.put(key, *pool);
  }
  return NameKeys(pool->secret()).key_of(space);
}

JobBook open_job(Books& books, const Peer& member, const wire::GetTableKeys& request) {
  const JobId id{request.job()};
  // Not even the pool's owner reaches another user's values.
  if (is_user(member.role)) return JobBook::open(books, id, {wire::USER, member.name});
  return JobBook::open_by_ticket(books, id, member, request.ticket());
}

}  // namespace

wire::TableKeys hand_out(Books& books, const Peer& member, const wire::GetTableKeys& request) {
  if (std::size_t(request.names_size()) > table::most_per_message) {
    throw Error(ErrorCode::protocol, "too many keys are asked for at once");
  }
  std::string space = "user\n" + member.name;
  bool is_whole = is_user(member.role);
  if (request.job() != 0 || !is_whole) {
    JobBook job = open_job(books, member, request);
    const bool is_own = job.outline().own_table();
    space = is_own ? "job\n" + job.record().ticket() : "user\n" + job.status().owner();
    is_whole = is_whole || is_own;
  }
  const Digest secret = secret_of(books, space);
  wire::TableKeys answer;
  answer.set_clock(books.clock);
  if (is_whole) {
    answer.set_secret(std::string(secret.bytes()));
    return answer;
  }
  NameKeys keys(secret.bytes());
  for (const std::string& name : request.names()) {
    answer.add_keys(std::string(keys.key_of(Digest::from_bytes(name).bytes()).bytes()));
  }
  return answer;
}

}  // namespace p2hp::datapool::table_keys

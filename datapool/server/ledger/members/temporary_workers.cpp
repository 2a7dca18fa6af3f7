#include "datapool/server/ledger/members/temporary_workers.hpp"

#include "datapool/server/ledger/members/credit.hpp"
#include "datapool/server/ledger/members/members.hpp"

namespace p2hp::datapool::temporary_workers {
namespace {

/// Each node judges a certificate by its own date, which may be behind.
constexpr std::chrono::seconds grace = std::chrono::days(1);

void forget_joins(Books& books, const std::set<std::string>& names) {
  for (const std::string& key : books.records.keys(Key(Table::joins))) {
    if (names.contains(books.records.get<wire::Joined>(key)->member().name()))
      books.records.erase(key);
  }
}

}  // namespace

void forget_expired(Books& books) {
  std::set<std::string> forgotten;
  for (const std::string& name : books.records.names(Table::temporary)) {
    const record::Member member = members::find(books, name);
    // One that is still connected must stay revocable.
    if (member.temporary_until() + grace.count() > books.seconds_since_1970() ||
        books.records.has(Key(Table::domains_of, name)) ||
        books.records.has(Key(Table::excluded, name))) {
      continue;
    }
    credit::pass_to_volunteer(books, name, member.volunteer());
    for (const Table table : {Table::temporary, Table::members, Table::revoked, Table::nodes})
      books.records.erase(Key(table, name));
    forgotten.insert(name);
  }
  if (forgotten.empty()) return;
  forget_joins(books, forgotten);
  books.directory_changed = true;
}

}  // namespace p2hp::datapool::temporary_workers

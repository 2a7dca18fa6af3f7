#pragma once

#include <map>
#include <memory>
#include <set>

#include "datapool/server/ledger/jobs/alarms.hpp"
#include "datapool/server/ledger/records.hpp"
#include "fdtp/identity/certificates.hpp"
#include "fdtp/values/time.hpp"

namespace p2hp::datapool {

class Services;

/// Whether the member may see and change what belongs to that user. The pool's owner always may.
inline bool has_access(const Peer& member, std::string_view user) {
  return member.role == wire::OWNER || member.name == user;
}

/// What the ledger needs of its machine beside the store.
class Host {
 public:
  virtual ~Host() = default;

  virtual Date date() = 0;
  virtual std::string make_secret() = 0;
  virtual std::string certify(const Peer& member, std::string_view public_key,
                              std::chrono::days lifetime) = 0;
  virtual bool has_blob(const Blob& blob) = 0;
  /// Also true of a blob that is not here, while other sites may have it.
  virtual bool can_get_blob(const Blob& blob) { return has_blob(blob); }
  virtual void remove_blob(const Digest& digest) = 0;
  virtual void remove_abandoned_uploads() = 0;

  /// Copies the records as they are now, and keeps their blobs, for a backup to read.
  virtual void take_snapshot(const std::string& name) = 0;

  /// Signs a job of the Datapool's own making as the pool's owner's.
  virtual void sign(wire::JobSpec& /*spec*/) {}

  /// This site's own name and addresses.
  virtual wire::Endpoint own_site() { return {}; }
  /// In PEM, for a site that joins.
  virtual std::string authority_key() { return {}; }

  /// How many bytes of new data the disk may take.
  virtual std::uint64_t room() = 0;
};

/// What every request is handled with, inside a transaction of its own: one that throws has
/// changed nothing.
struct Books {
  Records records;
  Host& host;
  /// Of the Datapool's own node, and so of its worker.
  std::string own_name{};
  /// The reading of the pool's clock for this batch.
  std::int64_t clock = 0;
  Alarms alarms{};

  /// Those whose readers and monitor must be told when the batch ends.
  std::set<JobId> changed_jobs{};
  /// Whether those who follow the directory must be sent it anew.
  bool directory_changed = false;

  /// What dispatchers must be told when the batch ends.
  std::set<JobId> changed_terms{};
  std::set<std::string> changed_standings{};
  bool all_standings_changed = false;
  /// Requests that wait for these are looked at again when the batch ends.
  std::set<std::string> changed_topics{};
  /// The table's lines that have got a value in this batch.
  std::set<Digest> refilled_lines{};

  /// From a component that orders jobs, for as long as its lease lasts.
  std::map<JobId, std::uint64_t> ranks{};
  /// The ledger's; null where the books are used without one.
  Services* services = nullptr;

  /// Whether `sweep` may have something to do.
  bool needs_sweeping = true;
  /// Whether a task's output has been refused for lack of room in this batch.
  bool output_waits = false;

  record::Pool pool() { return records.get_or_blank<record::Pool>(Key(Table::pool)); }
  void save(const record::Pool& pool) { records.put(Key(Table::pool), pool); }

  Epoch next_epoch() {
    record::Pool counters = pool();
    counters.set_last_epoch(counters.last_epoch() + 1);
    save(counters);
    return Epoch{counters.last_epoch()};
  }

  std::int64_t seconds_since_1970() { return host.date().time_since_epoch().count(); }

  /// Throws unless the disk may take so much new data.
  void require_room(std::uint64_t bytes = 0) {
    if (host.room() > bytes) return;
    throw Error(ErrorCode::failed,
                "the Datapool's disk is full; free space on the pool's server, or remove data "
                "with `p2hp data rm` and `p2hp rm`");
  }
};

}  // namespace p2hp::datapool

#pragma once

#include <google/protobuf/message_lite.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "datapool/server/ledger/records.pb.h"
#include "datapool/server/store/store.hpp"
#include "fdtp/schema/conversions.hpp"
#include "fdtp/values/digest.hpp"
#include "fdtp/values/frames.hpp"
#include "fdtp/values/ids.hpp"

namespace p2hp::datapool {

/// The first byte of a key; after it, the key's other parts and the value's type.
enum class Table : char {
  pool = 'P',            ///< -> record::Pool; "outcomes", user -> record::Tally; see reign.hpp
  jobs = 'J',            ///< job -> record::Job
  live_jobs = 'L',       ///< job; those that have not ended
  removed_jobs = 'Z',    ///< job -> wire::JobStatus, while its other rows are being erased
  job_keys = 'K',        ///< owner, key -> record::Number of the job
  specs = 'S',           ///< job -> wire::JobSpec, without its files
  job_files = 'O',       ///< job -> wire::JobSpec, with only its files and software
  inputs = 'I',          ///< job, the index after its last task -> record::InputRow
  results = 'R',         ///< job, the cursor after its last result -> wire::JobResults
  result_rows = 'T',     ///< job, block of indexes, a row's cursor -> wire::Ranges that it holds
  failures = 'E',        ///< job, a row's cursor -> wire::Ranges of its failures in this round
  authors = 'a',         ///< job, worker, a row's cursor -> record::Authorship
  withdrawn = 'w',       ///< job, a row's cursor -> wire::Ranges of a liar's results in it
  redone = 'r',          ///< job, task; its next result replaces such a one
  doubted_jobs = 'd',    ///< owner, job; those whose delivered results were withdrawn
  checkpoints = 'C',     ///< job, task -> wire::Checkpoint
  urgent = 'A',          ///< job, deadline -> wire::Ranges of ungranted tasks
  dues = 'b',            ///< job, deadline -> wire::Ranges of tasks that may be unfinished
  expiries = 'e',        ///< job, hard deadline -> wire::Ranges
  grants = 'G',          ///< job, dispatcher -> wire::Ranges
  dispatchers = 'D',     ///< dispatcher -> record::Number of its epoch
  names = 'N',           ///< owner, name -> wire::NameSummary
  listings = 'F',        ///< owner, name -> wire::Listing
  removed_name = 'W',    ///< owner -> record::RemovedName, the last one
  references = 'H',      ///< digest, owner, holder
  job_blobs = 'B',       ///< job, digest; what a job refers to
  pins = 'U',            ///< digest, uploader -> record::Pin
  garbage = 'X',         ///< digest; blobs that have lost a reference
  invitations = 'V',     ///< digest of the secret -> record::Invitation
  members = 'M',         ///< name -> record::Member
  temporary = '7',       ///< name; the members that are temporary workers
  worker_tallies = 't',  ///< name -> record::Tally
  user_tallies = 'u',    ///< name -> record::Tally
  excluded = 'x',        ///< name
  revoked = 'Q',         ///< name
  joins = 'Y',           ///< digest of the secret, digest of the public key -> wire::Joined
  access_tokens = 'k',   ///< digest of the secret -> record::AccessToken
  event_log = 'l',       ///< -> record::EventLog; publisher -> record::Number, for its ration
  events = 'v',          ///< cursor -> record::Event
  event_keys = 'y',      ///< publisher, key -> record::Number of the cursor
  nodes = 'n',           ///< worker -> record::Node; those that are not in service
  domains_of = 'm',      ///< worker -> wire::Member, its dispatcher
  attached = 'c',        ///< dispatcher, worker
  worker_groups = 'f',   ///< name -> record::WorkerGroup
  users = 'i',           ///< name -> record::Account
  projects = 'j',        ///< name -> record::Account
  usage = 'z',           ///< day, project, user -> record::Tally
  process_groups = 'g',  ///< job
  dht_charter = 'p',     ///< -> overlay::Founding
  dht_gateways = '1',    ///< dispatcher -> overlay::GatewayRecord
  queued_values = 'q',   ///< line, turn, value -> wire::LinedValue
  offered_values = 'o',  ///< line, value -> record::OfferedValue
  claims = 'h',          ///< job, task, taker, claim -> record::HeldValue
  table_secret = 's',    ///< -> record::TableSecret
  sites = '2',           ///< name -> record::Site; none while the pool has only ever had one
};

/// Keys sort as their parts do. Text is ended by a NUL, so only a last part may hold one.
class Key {
 public:
  template <typename... Parts>
  explicit Key(Table table, const Parts&... parts) : bytes_(1, static_cast<char>(table)) {
    (append(parts), ...);
  }

  operator std::string_view() const { return bytes_; }

 private:
  void append(std::uint64_t value) { append_big_endian<8>(bytes_, value); }
  void append(JobId job) { append(number(job)); }
  void append(const Digest& digest) { bytes_ += digest.bytes(); }
  void append(std::string_view text) { (bytes_ += text) += '\0'; }

  std::string bytes_;
};

/// The store, with typed values.
class Records {
 public:
  explicit Records(Store& store) : store_(store) {}

  template <typename Value>
  std::optional<Value> get(std::string_view key) {
    const std::optional<std::string> bytes = store_.get(key);
    if (!bytes) return std::nullopt;
    return decode<Value>(*bytes);
  }

  /// A missing record reads as a blank one.
  template <typename Value>
  Value get_or_blank(std::string_view key) {
    return get<Value>(key).value_or(Value());
  }

  bool has(std::string_view key) { return store_.get(key).has_value(); }
  bool has_any(std::string_view prefix) { return !keys(prefix, 1).empty(); }
  RangeSet get_tasks(std::string_view key) { return from_wire(get_or_blank<wire::Ranges>(key)); }
  void mark(std::string_view key) { store_.put(key, {}); }
  void erase(std::string_view key) { store_.erase(key); }
  void put(std::string_view key, const google::protobuf::MessageLite& value) {
    store_.put(key, value.SerializeAsString());
  }

  /// `visit` gets the rest of the key after the prefix, and the value. As `Store::scan` otherwise.
  template <typename Value>
  void scan(std::string_view prefix, std::string_view from, auto visit) {
    store_.scan(prefix, from, [&](std::string_view key, std::string_view bytes) {
      return visit(key.substr(prefix.size()), decode<Value>(bytes));
    });
  }

  /// The first keys that start with the prefix, until there are `most` or their records hold
  /// `most_bytes`.
  std::vector<std::string> keys(std::string_view prefix, std::size_t most = SIZE_MAX,
                                std::size_t most_bytes = SIZE_MAX) {
    std::vector<std::string> found;
    std::size_t bytes = 0;
    store_.scan(prefix, prefix, [&](std::string_view key, std::string_view value) {
      found.emplace_back(key);
      bytes += key.size() + value.size();
      return found.size() < most && bytes < most_bytes;
    });
    return found;
  }

  /// The keys of a table whose only part is a name.
  std::vector<std::string> names(Table table) {
    std::vector<std::string> found = keys(Key(table));
    for (std::string& key : found) key = key.substr(1, key.size() - 2);
    return found;
  }

  /// The same, with their values.
  template <typename Value>
  std::map<std::string, Value> by_name(Table table) {
    std::map<std::string, Value> rows;
    scan<Value>(Key(table), Key(table), [&](std::string_view name, Value&& value) {
      rows.emplace_hint(rows.end(), name.substr(0, name.size() - 1), std::move(value));
      return true;
    });
    return rows;
  }

  /// All values of a table.
  template <typename Value>
  std::vector<Value> all(Table table) {
    std::vector<Value> values;
    scan<Value>(Key(table), Key(table), [&](std::string_view, Value&& value) {
      values.push_back(std::move(value));
      return true;
    });
    return values;
  }

 private:
  template <typename Value>
  static Value decode(std::string_view bytes) {
    Value value;
    if (!value.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
      throw Error(ErrorCode::corrupt, "a record in the Datapool is damaged");
    }
    return value;
  }

  Store& store_;
};

/// The job that a key of one of the jobs' tables belongs to.
inline JobId job_in(std::string_view key) {
  return JobId{read_big_endian<8>(key.substr(1))};
}

/// The last part of a key, which must be a number.
inline std::uint64_t last_number_in(std::string_view key) {
  return read_big_endian<8>(key.substr(key.size() - 8));
}

/// The blob that a key of the references, the pins or the garbage is about.
inline Digest digest_in(std::string_view key) {
  return Digest::from_bytes(key.substr(1, Digest::size));
}

}  // namespace p2hp::datapool

#include "datapool/server/ledger/files/references.hpp"

#include <algorithm>

#include "fdtp/schema/conversions.hpp"

namespace p2hp::datapool::references {
namespace {

constexpr std::chrono::seconds pin_lifetime = 72h;
constexpr std::chrono::seconds pin_lifetime_on_full_disk = 1h;
constexpr std::size_t garbage_per_sweep = 50;  // other requests wait for each sweep

/// What a file takes on the disk beyond its bytes, at most.
constexpr std::uint64_t file_overhead = 4096;

/// No member's name starts with "#".
std::string job_holder(JobId job) {
  return "#" + std::to_string(number(job));
}

std::string checkpoint_holder(JobId job) {
  return job_holder(job) + "/checkpoint";
}

Key checkpoint_key(const Account& workers, TaskIndex task, const Digest& digest) {
  return Key(Table::references, digest, workers.owner, checkpoint_holder(*workers.job), task);
}

Key pin_key(const Account& account, const Digest& digest) {
  return Key(Table::pins, digest, account.job ? job_holder(*account.job) : account.owner);
}

bool refers_to(Books& books, const Account& account, const Digest& digest) {
  if (!account.job) return books.records.has_any(Key(Table::references, digest, account.owner));
  return books.records.has(Key(Table::job_blobs, *account.job, digest)) ||
         books.records.has_any(
             Key(Table::references, digest, account.owner, checkpoint_holder(*account.job)));
}

/// A job's workers may read each other's uploads, since a checkpoint is passed on before its
/// commit.
bool may_read(Books& books, const Account& account, const Digest& digest) {
  if (refers_to(books, account, digest)) return true;
  const auto pin = books.records.get<record::Pin>(pin_key(account, digest));
  return pin && pin->uploaded();
}

void pin(Books& books, const Account& account, const Digest& digest, bool uploaded) {
  record::Pin pin;
  pin.set_expires(books.seconds_since_1970() + pin_lifetime.count());
  pin.set_uploaded(uploaded);
  books.records.put(pin_key(account, digest), pin);
}

void add(Books& books, const Account& uploader, const std::string& holder, const Blob& blob) {
  if (!is_usable(books, uploader, blob)) {
    throw Error(ErrorCode::failed,
                "the file " + blob.digest.hex() + " is not in the Datapool; put it again");
  }
  books.records.mark(Key(Table::references, blob.digest, uploader.owner, holder));
  books.records.erase(pin_key(uploader, blob.digest));
}

/// The keys of the pins under the prefix for which `chosen(key, pin)` holds.
std::vector<std::string> find_pins(Books& books, const Key& prefix, const auto& chosen) {
  std::vector<std::string> keys;
  books.records.scan<record::Pin>(prefix, prefix, [&](std::string_view rest, record::Pin&& pin) {
    std::string key = std::string(prefix).append(rest);
    if (chosen(key, pin)) keys.push_back(std::move(key));
    return true;
  });
  return keys;
}

wire::SynAck authorise_put(Books& books, const Account& account, const wire::Syn& syn) {
  wire::SynAck verdict;
  std::vector<std::pair<Digest, bool>> pins;
  std::uint64_t new_bytes = 0;
  for (int position = 0; position < syn.blobs_size(); ++position) {
    const Blob blob = from_wire(syn.blobs(position));
    const bool usable = is_usable(books, account, blob);
    pins.emplace_back(blob.digest, usable);
    if (usable && books.host.has_blob(blob)) {
      verdict.add_skipped(position);
      continue;
    }
    for (const std::uint64_t bytes : {blob.size, file_overhead}) {
      new_bytes += std::min(bytes, UINT64_MAX - new_bytes);
    }
  }
  if (account.job && books.host.room() <= new_bytes) books.output_waits = true;
  books.require_room(new_bytes);
  for (const auto& [digest, uploaded] : pins) pin(books, account, digest, uploaded);
  return verdict;
}

}  // namespace

bool is_usable(Books& books, const Account& account, const Blob& blob) {
  return may_read(books, account, blob.digest) && books.host.can_get_blob(blob);
}

bool are_usable(Books& books, const Account& account, const std::vector<Blob>& blobs) {
  return std::ranges::all_of(blobs,
                             [&](const Blob& blob) { return is_usable(books, account, blob); });
}

void add_for_name(Books& books, const std::string& owner, const std::string& name,
                  const Blob& blob) {
  add(books, {owner}, "/" + name, blob);
}

void add_for_job(Books& books, const Account& uploader, JobId job, const Blob& blob) {
  add(books, uploader, job_holder(job), blob);
  books.records.mark(Key(Table::job_blobs, job, blob.digest));
}

void share_with_job(Books& books, const std::string& owner, JobId job, const Digest& digest) {
  books.records.mark(Key(Table::references, digest, owner, job_holder(job)));
  books.records.mark(Key(Table::job_blobs, job, digest));
}

void add_for_checkpoint(Books& books, const Account& workers, TaskIndex task,
                        const Digest& digest) {
  books.records.mark(checkpoint_key(workers, task, digest));
  books.records.erase(pin_key(workers, digest));
}

void drop_for_checkpoint(Books& books, const Account& workers, TaskIndex task,
                         const Digest& digest) {
  books.records.erase(checkpoint_key(workers, task, digest));
  suspect(books, digest);
}

void lend(Books& books, const Account& workers, const Digest& digest) {
  if (!books.records.has(Key(Table::job_blobs, *workers.job, digest)))
    pin(books, workers, digest, true);
}

void drop_for_name(Books& books, const std::string& owner, const std::string& name,
                   const Digest& digest) {
  books.records.erase(Key(Table::references, digest, owner, "/" + name));
  suspect(books, digest);
}

void drop_for_job(Books& books, const std::string& owner, JobId job, const Digest& digest) {
  books.records.erase(Key(Table::references, digest, owner, job_holder(job)));
  books.records.erase(Key(Table::job_blobs, job, digest));
  suspect(books, digest);
}

wire::SynAck authorise(Books& books, const Account& account, const wire::Syn& syn) {
  if (syn.put()) return authorise_put(books, account, syn);
  for (const wire::Blob& wanted : syn.blobs()) {
    const Digest digest = from_wire(wanted).digest;
    if (may_read(books, account, digest)) continue;
    throw Error(ErrorCode::denied, "no file " + digest.hex() + " is yours to read");
  }
  return {};
}

void record_upload(Books& books, const Account& account, const wire::Syn& syn) {
  for (const wire::Blob& blob : syn.blobs()) {
    const Digest digest = from_wire(blob).digest;
    if (refers_to(books, account, digest) && !books.records.has(pin_key(account, digest))) continue;
    pin(books, account, digest, true);
  }
}

void release_pins(Books& books, JobId job) {
  const auto is_jobs = [&](const std::string& key, const record::Pin&) {
    return key == std::string_view(pin_key({"", job}, digest_in(key)));
  };
  // They are not erased, since an upload that is under way may yet land.
  record::Pin released;
  released.set_expires(books.seconds_since_1970() + pin_lifetime.count());
  released.set_released(true);
  for (const std::string& key : find_pins(books, Key(Table::pins), is_jobs)) {
    books.records.put(key, released);
    suspect(books, digest_in(key));
  }
}

void expire_pins(Books& books, bool stays_full) {
  const auto early = stays_full ? pin_lifetime - pin_lifetime_on_full_disk : 0s;
  const std::int64_t limit = books.seconds_since_1970() + early.count();
  const auto has_expired = [&](const std::string&, const record::Pin& pin) {
    return pin.expires() < limit;
  };
  for (const std::string& key : find_pins(books, Key(Table::pins), has_expired)) {
    books.records.erase(key);
    suspect(books, digest_in(key));
  }
}

bool is_kept(Books& books, const Digest& digest) {
  const auto holds = [](const std::string&, const record::Pin& pin) { return !pin.released(); };
  return books.records.has_any(Key(Table::references, digest)) ||
         !find_pins(books, Key(Table::pins, digest), holds).empty();
}

void suspect(Books& books, const Digest& digest) {
  books.records.mark(Key(Table::garbage, digest));
  books.needs_sweeping = true;
}

bool collect_garbage(Books& books) {
  const std::vector<std::string> suspects =
      books.records.keys(Key(Table::garbage), garbage_per_sweep);
  for (const std::string& key : suspects) {
    const Digest digest = digest_in(key);
    if (!is_kept(books, digest)) books.host.remove_blob(digest);
    books.records.erase(key);
  }
  return suspects.size() == garbage_per_sweep;
}

}  // namespace p2hp::datapool::references

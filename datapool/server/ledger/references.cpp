#include "datapool/server/ledger/references.hpp"

#include "fdtp/schema/conversions.hpp"

namespace p2hp::datapool::references {
namespace {

constexpr std::chrono::seconds pin_lifetime = 72h;
constexpr std::size_t garbage_per_sweep = 500;

/// No member's name starts with "#".
std::string job_holder(JobId job) {
  return "#" + std::to_string(number(job));
}

Key pin_key(const Account& account, const Digest& digest) {
  return Key(Table::pins, digest, account.job ? job_holder(*account.job) : account.owner);
}

bool refers_to(Books& books, const Account& account, const Digest& digest) {
  if (!account.job) return books.records.has_any(Key(Table::references, digest, account.owner));
  return books.records.has(Key(Table::job_blobs, *account.job, digest));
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

void suspect(Books& books, const Digest& digest) {
  books.records.mark(Key(Table::garbage, digest));
  books.needs_sweeping = true;
}

Digest digest_in(std::string_view key) {
  return Digest::from_bytes(key.substr(1, Digest::size));
}

}  // namespace

bool is_usable(Books& books, const Account& account, const Blob& blob) {
  const auto pin = books.records.get<record::Pin>(pin_key(account, blob.digest));
  return ((pin && pin->uploaded()) || refers_to(books, account, blob.digest)) &&
         books.host.has_blob(blob);
}

void add_for_name(Books& books, const std::string& owner, const std::string& name,
                  const Blob& blob) {
  add(books, {owner}, "/" + name, blob);
}

void add_for_job(Books& books, const Account& uploader, JobId job, const Blob& blob) {
  add(books, uploader, job_holder(job), blob);
  books.records.mark(Key(Table::job_blobs, job, blob.digest));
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
  wire::SynAck verdict;
  std::uint64_t new_bytes = 0;
  for (int position = 0; position < syn.blobs_size(); ++position) {
    const Blob blob = from_wire(syn.blobs(position));
    if (!syn.put()) {
      if (refers_to(books, account, blob.digest)) continue;
      throw Error(ErrorCode::denied, "no file " + blob.digest.hex() + " is yours to read");
    }
    const bool usable = is_usable(books, account, blob);
    if (usable) verdict.add_skipped(position);
    if (!usable) new_bytes += std::min(blob.size, UINT64_MAX - new_bytes);
    pin(books, account, blob.digest, usable);
  }
  if (syn.put()) books.require_room(new_bytes);
  return verdict;
}

void record_upload(Books& books, const Account& account, const wire::Syn& syn) {
  for (const wire::Blob& blob : syn.blobs()) {
    const Digest digest = from_wire(blob).digest;
    if (refers_to(books, account, digest) && !books.records.has(pin_key(account, digest))) continue;
    pin(books, account, digest, true);
  }
}

void expire_pins(Books& books) {
  const Key table(Table::pins);
  const std::int64_t now = books.seconds_since_1970();
  std::vector<std::string> expired;
  books.records.scan<record::Pin>(table, table, [&](std::string_view rest, const record::Pin& pin) {
    if (pin.expires() < now) expired.push_back(std::string(table).append(rest));
    return true;
  });
  for (const std::string& key : expired) {
    books.records.erase(key);
    suspect(books, digest_in(key));
  }
}

bool collect_garbage(Books& books) {
  const std::vector<std::string> suspects =
      books.records.keys(Key(Table::garbage), garbage_per_sweep);
  for (const std::string& key : suspects) {
    const Digest digest = digest_in(key);
    if (!books.records.has_any(Key(Table::references, digest)) &&
        !books.records.has_any(Key(Table::pins, digest))) {
      books.host.remove_blob(digest);
    }
    books.records.erase(key);
  }
  return suspects.size() == garbage_per_sweep;
}

}  // namespace p2hp::datapool::references

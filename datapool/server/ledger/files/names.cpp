#include "datapool/server/ledger/files/names.hpp"

#include "datapool/server/ledger/jobs/job_book.hpp"
#include "fdtp/schema/conversions.hpp"
#include "fdtp/schema/job_spec.hpp"
#include "fdtp/schema/listing.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::datapool::names {
namespace {

constexpr int names_per_page = 2000;

std::set<Blob> blobs_in(const wire::Listing& listing) {
  std::set<Blob> blobs;
  for (const wire::File& file : listing.files()) {
    if (file.kind() != wire::File::FOLDER) blobs.insert(from_wire(stored_blob(file)));
  }
  return blobs;
}

wire::NameSummary summarise(Books& books, const wire::PutName& request) {
  wire::NameSummary summary;
  summary.set_name(request.name());
  summary.set_folder(!is_single_file(request.listing().files()));
  summary.set_stored(books.seconds_since_1970());
  for (const wire::File& file : request.listing().files()) {
    if (file.kind() == wire::File::FOLDER) continue;
    summary.set_files(summary.files() + 1);
    summary.set_bytes(summary.bytes() + file.blob().size());
  }
  return summary;
}

void store(Books& books, const std::string& owner, const wire::PutName& request) {
  const std::string& name = request.name();

  const Key listing_key(Table::listings, owner, name);
  const std::set<Blob> blobs = blobs_in(request.listing());
  for (const Blob& blob : blobs) references::add_for_name(books, owner, name, blob);
  if (const auto replaced = books.records.get<wire::Listing>(listing_key)) {
    for (const Blob& blob : blobs_in(*replaced)) {
      if (!blobs.contains(blob)) references::drop_for_name(books, owner, name, blob.digest);
    }
  }
  books.records.put(listing_key, request.listing());
  books.records.put(Key(Table::names, owner, name), summarise(books, request));
}

}  // namespace

void put(Books& books, const Peer& user, const wire::PutName& request) {
  check_data_name(request.name());
  if (!is_single_file(request.listing().files())) check_files(request.listing().files());
  books.require_room();
  store(books, user.name, request);
}

void put_for_task(Books& books, const std::string& owner, const wire::File& file) {
  wire::PutName request;
  request.set_name(file.path());
  *request.mutable_listing()->add_files()->mutable_blob() = file.blob();
  store(books, owner, request);
}

wire::Listing get(Books& books, const Peer& user, const std::string& name) {
  auto listing = books.records.get<wire::Listing>(Key(Table::listings, user.name, name));
  if (listing) return std::move(*listing);
  throw Error(ErrorCode::not_found,
              "the Datapool has nothing named " + in_quotes(name) + "; see `p2hp data ls`");
}

wire::Blob look_up(Books& books, const references::Account& account, JobId job,
                   const std::string& name) {
  check_data_name(name);
  std::optional<JobBook> asker = JobBook::find(books, job);
  if (!asker || !allows(asker->outline().may_get(), name)) {
    throw Error(ErrorCode::denied, "this job may not get " + in_quotes(name));
  }
  const wire::Listing listing = get(books, {wire::USER, account.owner}, name);
  if (!is_single_file(listing.files())) {
    throw Error(ErrorCode::invalid, in_quotes(name) + " is a folder; give it to the job as files");
  }
  if (account.job) references::lend(books, account, from_wire(listing.files(0).blob()).digest);
  return listing.files(0).blob();
}

void remove(Books& books, const Peer& user, const wire::RemoveName& request) {
  const Key last_key(Table::removed_name, user.name);
  const auto last = books.records.get<record::RemovedName>(last_key);
  if (last && !last->key().empty() && last->key() == request.key().substr(0, Digest::size)) return;

  for (const Blob& blob : blobs_in(get(books, user, request.name()))) {
    references::drop_for_name(books, user.name, request.name(), blob.digest);
  }
  books.records.erase(Key(Table::listings, user.name, request.name()));
  books.records.erase(Key(Table::names, user.name, request.name()));
  record::RemovedName removed;
  removed.set_key(request.key().substr(0, Digest::size));
  books.records.put(last_key, removed);
}

wire::NameList list(Books& books, const Peer& user, const std::string& after) {
  wire::NameList page;
  books.records.scan<wire::NameSummary>(Key(Table::names, user.name),
                                        Key(Table::names, user.name, after),
                                        [&](std::string_view, wire::NameSummary&& summary) {
                                          if (summary.name() != after)
                                            *page.add_names() = std::move(summary);
                                          return page.names_size() < names_per_page;
                                        });
  return page;
}

}  // namespace p2hp::datapool::names

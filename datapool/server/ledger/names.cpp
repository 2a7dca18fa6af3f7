#include "datapool/server/ledger/names.hpp"

#include "datapool/server/ledger/references.hpp"
#include "fdtp/schema/conversions.hpp"
#include "fdtp/schema/listing.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::datapool::names {
namespace {

constexpr int names_per_page = 2000;

std::set<Blob> blobs_in(const wire::Listing& listing) {
  std::set<Blob> blobs;
  for (const wire::File& file : listing.files()) {
    if (file.kind() != wire::File::FOLDER) blobs.insert(from_wire(file.blob()));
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

}  // namespace

void put(Books& books, const Peer& user, const wire::PutName& request) {
  const std::string& name = request.name();
  check_data_name(name);
  if (!is_single_file(request.listing().files())) check_files(request.listing().files());
  books.require_room();

  const Key listing_key(Table::listings, user.name, name);
  const std::set<Blob> blobs = blobs_in(request.listing());
  for (const Blob& blob : blobs) references::add_for_name(books, user.name, name, blob);
  if (const auto replaced = books.records.get<wire::Listing>(listing_key)) {
    for (const Blob& blob : blobs_in(*replaced)) {
      if (!blobs.contains(blob)) references::drop_for_name(books, user.name, name, blob.digest);
    }
  }
  books.records.put(listing_key, request.listing());
  books.records.put(Key(Table::names, user.name, name), summarise(books, request));
}

wire::Listing get(Books& books, const Peer& user, const std::string& name) {
  auto listing = books.records.get<wire::Listing>(Key(Table::listings, user.name, name));
  if (listing) return std::move(*listing);
  throw Error(ErrorCode::not_found,
              "the Datapool has nothing named " + in_quotes(name) + "; see `p2hp data ls`");
}

void remove(Books& books, const Peer& user, const wire::RemoveName& request) {
  const Key last_key(Table::removed_name, user.name);
  const auto last = books.records.get<record::RemovedName>(last_key);
  if (last && !last->key().empty() && last->key() == request.key()) return;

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

#include "datapool/server/store/berkeley_store.hpp"

#include <db.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <vector>

#include "fdtp/values/limits.hpp"

namespace p2hp::datapool {
namespace {

constexpr std::uint32_t cache_bytes = 64 * limits::mebibyte;
constexpr std::uint32_t log_buffer_bytes = limits::mebibyte;
constexpr std::uint64_t least_log_file_bytes = 256 * limits::kibibyte;

/// Bounds the time that recovery takes, the logs that are kept, and the dirty pages that the
/// ballast must make room for.
constexpr std::uint32_t checkpoint_kibibytes = 16 * 1024;

constexpr std::uint32_t page_bytes = 16 * limits::kibibyte;

/// Reclaiming reads the whole database, so it is not done for less than this.
constexpr std::uint64_t least_reclaimed_bytes = 128 * limits::kibibyte;

DBT entry(std::string_view bytes) {
  DBT entry{};
  entry.data = const_cast<char*>(bytes.data());
  entry.size = static_cast<std::uint32_t>(bytes.size());
  return entry;
}

std::string_view bytes_of(const DBT& entry) {
  return {static_cast<const char*>(entry.data), entry.size};
}

class BerkeleyStore final : public Store {
 public:
  BerkeleyStore(const fs::path& folder, DiskReserve& reserve) : reserve_(reserve) {
    make_private_folder(folder);
    const bool fresh = !fs::exists(folder / file_name);
    open_environment(folder);
    open_database();
    reserve_.refill_ballast();
    if (reserve_.room() == 0) erased_bytes_ = least_reclaimed_bytes;  // by an earlier run, perhaps
    if (!fresh) return;
    check(environment_->log_flush(environment_.get(), nullptr));
    sync_folder(folder);
    sync_folder(folder.parent_path());
  }

  ~BerkeleyStore() override {
    if (!transactions_.empty()) transactions_.front()->abort(transactions_.front());
    database_.reset();
    // If this fails the next start has more to recover, and nothing is lost.
    environment_->txn_checkpoint(environment_.get(), 0, 0, 0);
  }

  void begin() override {
    if (transactions_.empty()) has_room_ = false;
    DB_TXN* transaction = nullptr;
    check(environment_->txn_begin(environment_.get(), innermost(), &transaction, DB_TXN_NOSYNC));
    transactions_.push_back(transaction);
  }

  void commit() override {
    DB_TXN* const transaction = take_innermost();
    check(transaction->commit(transaction, 0));
  }

  void abort() override {
    if (DB_TXN* const transaction = take_innermost()) check(transaction->abort(transaction));
  }

  void sync() override {
    if (unsynced_) check(environment_->log_flush(environment_.get(), nullptr));
    unsynced_ = unsynced_ && !transactions_.empty();
  }

  void maintain() override {
    const std::uint64_t room = reserve_.room();
    checkpoint_if_due(room);
    if (room > 0) reserve_.refill_ballast();
    if (pages_when_reclaimed_ && count_pages(DB_FAST_STAT).all > *pages_when_reclaimed_) {
      pages_when_reclaimed_.reset();  // the file grows only once no page is free
      reserve_.set_reusable(0);
    }
    const bool still_erasing = std::exchange(erasing_, false);
    if (!still_erasing && erased_bytes_ >= std::max(room, least_reclaimed_bytes)) reclaim();
  }

  std::optional<std::string> get(std::string_view key) override {
    DBT wanted = entry(key);
    DBT value{};
    if (!check(database_->get(database_.get(), innermost(), &wanted, &value, 0)))
      return std::nullopt;
    return std::string(bytes_of(value));
  }

  void put(std::string_view key, std::string_view value) override {
    prepare_to_write();
    DBT key_entry = entry(key);
    DBT value_entry = entry(value);
    check(database_->put(database_.get(), innermost(), &key_entry, &value_entry, 0));
  }

  void erase(std::string_view key) override {
    DBT unwanted = entry(key);
    DBT size_only{.flags = DB_DBT_USERMEM};
    const int found = database_->get(database_.get(), innermost(), &unwanted, &size_only, 0);
    if (found != DB_BUFFER_SMALL && !check(found)) return;
    prepare_to_write();
    check(database_->del(database_.get(), innermost(), &unwanted, 0));
    erased_bytes_ += key.size() + size_only.size;
    erasing_ = true;
  }

  void scan(std::string_view prefix, std::string_view from, const Visitor& visit) override {
    DBC* opened = nullptr;
    check(database_->cursor(database_.get(), innermost(), &opened, 0));
    const std::unique_ptr<DBC, int (*)(DBC*)> cursor(opened, opened->close);
    DBT key = entry(std::max(prefix, from));
    for (std::uint32_t move = DB_SET_RANGE;; move = DB_NEXT) {
      DBT no_value{.flags = DB_DBT_PARTIAL};  // the record past the prefix may be a long one
      if (!check(cursor->get(opened, &key, &no_value, move))) return;
      if (!bytes_of(key).starts_with(prefix)) return;
      DBT value{};
      check(cursor->get(opened, &key, &value, DB_CURRENT));
      if (!visit(bytes_of(key), bytes_of(value))) return;
    }
  }

 private:
  struct Pages {
    std::uint64_t all;
    std::uint64_t free;
  };

  static constexpr const char* file_name = "records.db";

  void open_environment(const fs::path& folder) {
    DB_ENV* environment = nullptr;
    check(db_env_create(&environment, 0));
    environment_.reset(environment);
    environment->app_private = this;
    environment->set_errcall(environment, [](const DB_ENV* failed, const char*, const char* text) {
      static_cast<BerkeleyStore*>(failed->app_private)->last_complaint_ = text;
    });
    check(environment->set_cachesize(environment, 0, cache_bytes, 1));
    check(environment->set_lg_bsize(environment, log_buffer_bytes));
    check(environment->set_lg_max(environment, std::max(least_log_file_bytes, reserve_.slice())));
    check(environment->log_set_config(environment, DB_LOG_AUTO_REMOVE, 1));
    // One thread does everything, so there is no locking subsystem and no deadlock.
    check(environment->open(
        environment, folder.c_str(),
        DB_CREATE | DB_RECOVER | DB_INIT_TXN | DB_INIT_LOG | DB_INIT_MPOOL | DB_PRIVATE, 0600));
  }

  void open_database() {
    DB* database = nullptr;
    check(db_create(&database, environment_.get(), 0));
    database_.reset(database);
    check(database->set_flags(database, DB_CHKSUM));
    check(database->set_pagesize(database, page_bytes));
    check(database->open(database, nullptr, file_name, nullptr, DB_BTREE,
                         DB_CREATE | DB_AUTO_COMMIT, 0600));
  }

  /// A log that cannot be written would hold up reads too, so a write is refused before that.
  void require_room() const {
    if (!reserve_.make_room_to_write()) throw StoreFailure("the Datapool's disk is full", true);
  }

  void prepare_to_write() {
    if (!has_room_) require_room();
    has_room_ = unsynced_ = true;
  }

  /// On a disk with little room, logs are removed sooner.
  void checkpoint_if_due(std::uint64_t room) {
    const auto sooner = static_cast<std::uint32_t>(reserve_.slice() / 2 / limits::kibibyte);
    const std::uint32_t volume = room > cache_bytes ? checkpoint_kibibytes : sooner;
    check(environment_->txn_checkpoint(environment_.get(), volume, 0, 0));
  }

  /// Cuts free pages off the end of the file, and has the others count as room.
  void reclaim() {
    require_room();
    erased_bytes_ = 0;
    const Pages before = count_pages(0);
    // Moving pages to the front logs them all at once, which only a few may do on a full disk.
    const bool few_in_use = (before.all - before.free) * page_bytes <= reserve_.slice();
    check(database_->compact(database_.get(), nullptr, nullptr, nullptr, nullptr,
                             few_in_use ? DB_FREE_SPACE : DB_FREELIST_ONLY, nullptr));
    check(environment_->txn_checkpoint(environment_.get(), 0, 0, 0));
    const Pages after = count_pages(0);
    reserve_.set_reusable(after.free * page_bytes);
    pages_when_reclaimed_ = after.all;
  }

  /// With `DB_FAST_STAT` the free ones are not counted.
  Pages count_pages(std::uint32_t flags) {
    DB_BTREE_STAT* counts = nullptr;
    check(database_->stat(database_.get(), nullptr, static_cast<void*>(&counts), flags));
    const std::unique_ptr<void, void (*)(void*)> owned(counts, std::free);
    return {counts->bt_pagecnt, counts->bt_free};
  }

  DB_TXN* innermost() const { return transactions_.empty() ? nullptr : transactions_.back(); }

  DB_TXN* take_innermost() {
    DB_TXN* const transaction = innermost();
    if (transaction != nullptr) transactions_.pop_back();
    return transaction;
  }

  /// False if nothing was found.
  bool check(int status) {
    if (status == 0 || status == DB_NOTFOUND) return status == 0;
    const bool disk_full = status == ENOSPC || status == EDQUOT;
    if (disk_full) reserve_.drop_ballast();
    throw StoreFailure(fmt::format("the Datapool's database failed: {} ({})", db_strerror(status),
                                   std::exchange(last_complaint_, "")),
                       disk_full);
  }

  DiskReserve& reserve_;
  bool has_room_ = false;  // for the outermost transaction
  bool unsynced_ = false;
  bool erasing_ = false;
  std::uint64_t erased_bytes_ = 0;  // and not yet reclaimed
  std::optional<std::uint64_t> pages_when_reclaimed_;
  std::string last_complaint_;
  std::unique_ptr<DB_ENV, void (*)(DB_ENV*)> environment_{
      nullptr, [](DB_ENV* environment) { environment->close(environment, 0); }};
  std::unique_ptr<DB, void (*)(DB*)> database_{nullptr,
                                               [](DB* database) { database->close(database, 0); }};
  std::vector<DB_TXN*> transactions_;
};

}  // namespace

std::unique_ptr<Store> open_berkeley_store(const fs::path& folder, DiskReserve& reserve) {
  return std::make_unique<BerkeleyStore>(folder, reserve);
}

}  // namespace p2hp::datapool

#include "datapool/server/store/berkeley_store.hpp"

#include <db.h>
#include <fmt/format.h>

#include <cerrno>
#include <vector>

#include "fdtp/values/limits.hpp"

namespace p2hp::datapool {
namespace {

constexpr std::uint32_t cache_bytes = 64 * limits::mebibyte;
constexpr std::uint32_t log_buffer_bytes = limits::mebibyte;
constexpr std::uint32_t log_file_bytes = 4 * limits::mebibyte;

/// Bounds the time that recovery takes, the logs that are kept, and the dirty pages that the
/// ballast must make room for.
constexpr std::uint32_t checkpoint_kibibytes = 16 * 1024;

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
  BerkeleyStore(const fs::path& folder, const DiskReserve& reserve) : reserve_(reserve) {
    make_private_folder(folder);
    const bool fresh = !fs::exists(folder / file_name);
    open_environment(folder);
    open_database();
    if (!fresh) return;
    sync();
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

  void sync() override { check(environment_->log_flush(environment_.get(), nullptr)); }

  void maintain() override {
    // On a disk with little room, logs are removed sooner.
    const std::uint32_t volume = reserve_.room() > cache_bytes ? checkpoint_kibibytes : 1024;
    check(environment_->txn_checkpoint(environment_.get(), volume, 0, 0));
    if (!std::exchange(lacks_ballast_, false)) return;
    reserve_.restore_ballast();
    lacks_ballast_ = reserve_.room() == 0;
  }

  std::optional<std::string> get(std::string_view key) override {
    DBT wanted = entry(key);
    DBT value{};
    if (!check(database_->get(database_.get(), innermost(), &wanted, &value, 0)))
      return std::nullopt;
    return std::string(bytes_of(value));
  }

  void put(std::string_view key, std::string_view value) override {
    DBT key_entry = entry(key);
    DBT value_entry = entry(value);
    check(database_->put(database_.get(), innermost(), &key_entry, &value_entry, 0));
  }

  void erase(std::string_view key) override {
    DBT unwanted = entry(key);
    check(database_->del(database_.get(), innermost(), &unwanted, 0));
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
    check(environment->set_lg_max(environment, log_file_bytes));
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
    check(database->set_pagesize(database, 16 * limits::kibibyte));
    check(database->open(database, nullptr, file_name, nullptr, DB_BTREE,
                         DB_CREATE | DB_AUTO_COMMIT, 0600));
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
    if (disk_full) {
      reserve_.drop_ballast();
      lacks_ballast_ = true;
    }
    throw StoreFailure(fmt::format("the Datapool's database failed: {} ({})", db_strerror(status),
                                   std::exchange(last_complaint_, "")),
                       disk_full);
  }

  const DiskReserve& reserve_;
  bool lacks_ballast_ = true;
  std::string last_complaint_;
  std::unique_ptr<DB_ENV, void (*)(DB_ENV*)> environment_{
      nullptr, [](DB_ENV* environment) { environment->close(environment, 0); }};
  std::unique_ptr<DB, void (*)(DB*)> database_{nullptr,
                                               [](DB* database) { database->close(database, 0); }};
  std::vector<DB_TXN*> transactions_;
};

}  // namespace

std::unique_ptr<Store> open_berkeley_store(const fs::path& folder, const DiskReserve& reserve) {
  return std::make_unique<BerkeleyStore>(folder, reserve);
}

}  // namespace p2hp::datapool

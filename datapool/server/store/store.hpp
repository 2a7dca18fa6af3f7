#pragma once

#include <p2hp/error.hpp>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace p2hp::datapool {

/// The store itself has failed, whatever was asked of it.
class StoreFailure : public Error {
 public:
  StoreFailure(const std::string& message, bool disk_full)
      : Error(ErrorCode::failed, message), disk_full_(disk_full) {}

  /// If so, the store goes on once the open transactions are aborted. Otherwise it must be
  /// reopened.
  bool disk_full() const { return disk_full_; }

 private:
  bool disk_full_;
};

/// An ordered, transactional map for one thread: the one seam between the Datapool and its disk.
/// Every call may throw `StoreFailure`.
class Store {
 public:
  /// Returns whether to go on. It must not call the store.
  using Visitor = std::function<bool(std::string_view key, std::string_view value)>;

  virtual ~Store() = default;

  /// Transactions nest. Reads and writes belong to the innermost one.
  virtual void begin() = 0;
  virtual void commit() = 0;
  virtual void abort() = 0;

  /// Until this returns, a crash may undo committed transactions, each one whole, the latest first.
  virtual void sync() = 0;

  /// Housekeeping that no answer should wait for. Called between transactions.
  virtual void maintain() = 0;

  virtual std::optional<std::string> get(std::string_view key) = 0;
  virtual void put(std::string_view key, std::string_view value) = 0;
  virtual void erase(std::string_view key) = 0;

  /// Visits, in order, the keys that start with `prefix` and are not below `from`.
  virtual void scan(std::string_view prefix, std::string_view from, const Visitor& visit) = 0;
};

}  // namespace p2hp::datapool

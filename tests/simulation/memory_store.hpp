#pragma once

#include <map>
#include <optional>
#include <vector>

#include "datapool/server/store/store.hpp"
#include "tests/simulation/timeline.hpp"

namespace p2hp::simulation {

/// A disk that forgets what was not synced, fills up, and loses power at the worst moment.
class MemoryStore : public datapool::Store {
 public:
  explicit MemoryStore(Timeline& timeline) : timeline_(timeline) {}

  /// The next sync that has something to write throws `PowerCut`, before or after it has.
  bool power_fails_at_sync = false;
  /// While set, writes and syncs fail now and then.
  bool is_full = false;
  /// A planted fault: a sync returns at once, and is made up for at the next write.
  bool syncs_late = false;

  /// Undoes the open transactions, and some of the latest that were not synced.
  void crash();

  void begin() override { open_.emplace_back(); }
  void commit() override;
  void abort() override;
  void sync() override;
  void maintain() override {}
  std::optional<std::string> get(std::string_view key) override;
  void put(std::string_view key, std::string_view value) override {
    write(key, std::string(value));
  }
  void erase(std::string_view key) override { write(key, std::nullopt); }
  void scan(std::string_view prefix, std::string_view from, const Visitor& visit) override;

 private:
  using Undo = std::vector<std::pair<std::string, std::optional<std::string>>>;

  void write(std::string_view key, std::optional<std::string> value);
  void set(const std::string& key, std::optional<std::string> value);
  void undo_last(std::vector<Undo>& transactions);
  void fail_if_full();

  Timeline& timeline_;
  std::map<std::string, std::string, std::less<>> records_;
  std::vector<Undo> open_;
  std::vector<Undo> unsynced_;
};

}  // namespace p2hp::simulation

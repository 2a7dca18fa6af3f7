#include "tests/simulation/memory_store.hpp"

#include <algorithm>

#include "tests/simulation/machine.hpp"

namespace p2hp::simulation {

void MemoryStore::crash() {
  while (!open_.empty()) undo_last(open_);
  for (auto lost = timeline_.below(unsynced_.size() + 1); lost > 0; --lost) undo_last(unsynced_);
  unsynced_.clear();
  power_fails_at_sync = false;
}

void MemoryStore::commit() {
  Undo changes = std::move(open_.back());
  open_.pop_back();
  if (changes.empty()) return;
  if (open_.empty()) return unsynced_.push_back(std::move(changes));
  std::ranges::move(changes, std::back_inserter(open_.back()));
}

void MemoryStore::abort() {
  undo_last(open_);
}

void MemoryStore::sync() {
  if (unsynced_.empty()) return;
  fail_if_full();
  if (power_fails_at_sync) throw PowerCut();  // `crash` decides how much had reached the disk
  unsynced_.erase(unsynced_.begin(), unsynced_.end() - (syncs_late ? 1 : 0));
}

std::optional<std::string> MemoryStore::get(std::string_view key) {
  const auto record = records_.find(key);
  return record == records_.end() ? std::nullopt : std::optional(record->second);
}

void MemoryStore::scan(std::string_view prefix, std::string_view from, const Visitor& visit) {
  auto record = records_.lower_bound(std::max(prefix, from));
  while (record != records_.end() && record->first.starts_with(prefix) &&
         visit(record->first, record->second)) {
    ++record;
  }
}

void MemoryStore::write(std::string_view key, std::optional<std::string> value) {
  if (open_.empty()) throw Violation("a write outside any transaction");
  fail_if_full();
  open_.back().emplace_back(key, get(key));
  set(open_.back().back().first, std::move(value));
}

void MemoryStore::set(const std::string& key, std::optional<std::string> value) {
  if (value) records_.insert_or_assign(key, std::move(*value));
  if (!value) records_.erase(key);
}

void MemoryStore::undo_last(std::vector<Undo>& transactions) {
  for (Undo& changes = transactions.back(); !changes.empty(); changes.pop_back()) {
    set(changes.back().first, std::move(changes.back().second));
  }
  transactions.pop_back();
}

void MemoryStore::fail_if_full() {
  if (is_full && timeline_.chance(0.3)) throw datapool::StoreFailure("no space left", true);
}

}  // namespace p2hp::simulation

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch.hpp>

#include <atomic>
#include <csignal>

#include "datapool/server/backup/record_file.hpp"
#include "datapool/server/store/berkeley_store.hpp"
#include "fdtp/values/limits.hpp"
#include "tests/fixtures/process.hpp"

namespace p2hp::datapool {
namespace {

using namespace std::string_literals;
using Texts = std::vector<std::string>;

struct OpenStore {
  explicit OpenStore(const fs::path& folder)
      : reserve(folder), store(open_berkeley_store(folder / "records", reserve)) {}

  Store* operator->() const { return store.get(); }

  void write(const Texts& keys, const std::string& value = "") const {
    store->begin();
    for (const std::string& key : keys) store->put(key, value);
    store->commit();
  }

  Texts keys(const std::string& prefix = "", const std::string& from = "") const {
    Texts found;
    store->scan(prefix, from, [&](std::string_view key, std::string_view) {
      found.emplace_back(key);
      return true;
    });
    return found;
  }

  DiskReserve reserve;
  std::unique_ptr<Store> store;
};

/// Transaction n writes the keys "a<n>" and "b<n>", and is counted once it is synced.
[[noreturn]] void write_until_killed(const fs::path& folder, std::atomic<std::size_t>& synced) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    const OpenStore store(folder);
    for (std::size_t next = store.keys("a").size();; ++next) {
      const std::string name = std::to_string(next);
      store.write({"a" + name, "b" + name}, std::string(next % 7 * 9000, 'x'));
      store->sync();
      synced = next + 1;
      store->maintain();
    }
  } catch (const std::exception&) {
    ::_exit(1);
  }
}

TEST_CASE("a store keeps any bytes, empty and long values included, across a reopening") {
  const TemporaryFolder folder;
  const std::string long_value = test::random_bytes(3 * limits::mebibyte, 1);
  {
    const OpenStore store(folder.path());
    store.write({"empty", "erased", "replaced"});
    store.write({"long\0\xff"s, "replaced"}, long_value);
    store->begin();
    store->erase("erased");
    store->erase("never there");
    store->commit();
  }
  const OpenStore store(folder.path());
  CHECK(store.keys() == Texts{"empty", "long\0\xff"s, "replaced"});
  CHECK((store->get("empty") == ""));
  CHECK((store->get("long\0\xff"s) == long_value));
  CHECK((store->get("replaced") == long_value));
  CHECK_FALSE(store->get("erased").has_value());
}

TEST_CASE("a scan visits one prefix in the order of unsigned bytes, and can be stopped") {
  const TemporaryFolder folder;
  const OpenStore store(folder.path());
  store.write({"c", "b\xff", "b2", "b1", "b", "a"});
  CHECK(store.keys("b") == Texts{"b", "b1", "b2", "b\xff"});
  CHECK(store.keys("b", "b11") == Texts{"b2", "b\xff"});
  CHECK(store.keys("b", "c").empty());
  CHECK(store.keys("d").empty());
  int visits = 0;
  store->scan("", "", [&](auto, auto) { return ++visits < 2; });
  CHECK(visits == 2);
}

TEST_CASE("aborting a transaction undoes it and those inside it, and no other") {
  const TemporaryFolder folder;
  const OpenStore store(folder.path());
  store->begin();
  store.write({"kept"});
  store->begin();
  store.write({"undone"});
  store->erase("kept");
  CHECK(store.keys() == Texts{"undone"});
  store->abort();
  store->commit();
  CHECK(store.keys() == Texts{"kept"});
}

TEST_CASE("after SIGKILL a store has every synced transaction, and no part of any other") {
  const TemporaryFolder folder;
  void* const shared =
      ::mmap(nullptr, 64, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  REQUIRE(shared != MAP_FAILED);
  auto& synced = *new (shared) std::atomic<std::size_t>(0);
  for (const std::size_t least : {1, 20, 60, 400, 420}) {  // past a checkpoint
    const pid_t child = checked(::fork(), "cannot fork");
    if (child == 0) write_until_killed(folder.path(), synced);
    const std::size_t wanted = std::max(least, synced + 1);
    const bool wrote = test::eventually([&] { return synced >= wanted; });
    ::kill(child, SIGKILL);
    ::waitpid(child, nullptr, 0);
    REQUIRE(wrote);

    const OpenStore store(folder.path());
    const std::size_t found = store.keys("a").size();
    CHECK(found >= synced);
    CHECK(found <= synced + 1);
    CHECK(store.keys("b").size() == found);
    const std::size_t last = synced - 1;
    CHECK((store->get("b" + std::to_string(last)) == std::string(last % 7 * 9000, 'x')));
  }
  ::munmap(shared, 64);
}

TEST_CASE("the database's logs stay bounded however much is written") {
  const TemporaryFolder folder;
  const OpenStore store(folder.path());
  std::uintmax_t most = 0;
  for (int round = 0; round < 200; ++round) {
    store.write({"key"}, std::string(256 * limits::kibibyte, static_cast<char>(round)));
    store->maintain();
    std::uintmax_t bytes = 0;
    for (const auto& file : fs::directory_iterator(folder / "records")) bytes += file.file_size();
    most = std::max(most, bytes);
  }
  CHECK(most < 32 * limits::mebibyte);
}

TEST_CASE("a record file holds every record, and one that is cut short is refused") {
  const TemporaryFolder folder;
  const OpenStore store(folder.path());
  const std::string value = test::random_bytes(limits::mebibyte, 2);
  store.write({"a", "c"});
  store.write({"b"}, value);
  write_record_file(*store.store, folder / "copy");

  Texts read;
  const auto take = [&](std::string_view key, std::string_view bytes) {
    read.push_back(std::string(key).append(bytes));
  };
  read_record_file(folder / "copy", take);
  CHECK((read == Texts{"a", "b" + value, "c"}));
  fs::resize_file(folder / "copy", fs::file_size(folder / "copy") - 1);
  CHECK_THROWS_WITH(read_record_file(folder / "copy", take), Catch::Contains("cut short"));
}

}  // namespace
}  // namespace p2hp::datapool

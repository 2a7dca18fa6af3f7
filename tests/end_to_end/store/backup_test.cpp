#include <fcntl.h>
#include <sys/stat.h>

#include <catch2/catch.hpp>

#include <csignal>

#include "fdtp/values/digest.hpp"
#include "tests/fixtures/pool.hpp"
#include "tests/fixtures/text.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;

/// A pool that has the named data "kept".
struct PoolWithData : Pool {
  PoolWithData() { put("kept", content); }

  void put(const std::string& name, const std::string& bytes) {
    write_file(folder() / name, bytes);
    server().output_of({"data", "put", name, name});
  }

  bool serves_data(const Installation& home) const {
    fs::remove(folder() / "fetched");
    home.output_of({"data", "get", "kept", "fetched"});
    return read_file(folder() / "fetched") == content;
  }

  bool has_snapshot() {
    std::error_code removed;
    return !fs::is_empty(server().home() / "datapool/snapshots", removed) && !removed;
  }

  const std::string content = random_bytes(300'000, 1);
  const fs::path blob = fs::path("blobs") / Digest::of(content).hex();
};

TEST_CASE_METHOD(PoolWithData, "a busy pool restored elsewhere keeps its work and its workers") {
  const Installation& early = join("worker", "early");
  const std::string job = server().output_of(
      {"run", "--detach", "--array", "1-30", "--", "sh", "-c", "sleep 0.03; echo $1", "_", "{}"});
  REQUIRE(eventually([&] { return !server().p2hp({"get", job}).out.empty(); }));
  server().output_of({"backup", "backup"});
  CHECK_FALSE(has_snapshot());
  CHECK(fs::status(folder() / "backup").permissions() == fs::perms::owner_all);
  CHECK(run({{"sha256sum", "--check", "SHA256SUMS"}, {}, folder() / "backup"}).status == 0);

  join("worker", "late");
  const std::string lost_job = server().output_of({"run", "--detach", "--", "echo", "lost"});
  server().output_of({"wait", job});
  server().kill_node();
  Installation& heir = add_home("heir");
  heir.output_of({"restore", "backup"});
  heir.start_node();

  CHECK(serves_data(heir));
  heir.output_of({"wait", job});
  CHECK(heir.output_of({"get", job}) + "\n" == numbers(1, 30));
  CHECK(heir.output_of({"run", "--", "echo", "new"}) == "new");
  CHECK_THAT(heir.p2hp({"get", lost_job}).err, Contains("there is no job " + lost_job));
  CHECK(eventually([&] {
    const std::string workers = heir.output_of({"workers"});
    return workers.find("late") != workers.npos && workers.find("offline") == workers.npos;
  }));
  CHECK_THAT(early.node().err(), !Contains("error: "));
}

TEST_CASE_METHOD(PoolWithData, "a stopped pool is backed up, and can listen elsewhere afterwards") {
  server().kill_node();
  server().output_of({"backup", "backup"});
  server().start_node();  // takes the old address
  Installation& heir = add_home("heir");
  heir.output_of({"restore", "backup"});
  CHECK_THAT(heir.p2hp({"up"}).err, Contains("--listen"));
  heir.start_node({"up", "--listen", "127.0.0.1:0"});
  server().kill_node();
  CHECK(serves_data(heir));
}

TEST_CASE_METHOD(PoolWithData, "a restore voids invitations, and readmits nobody quietly") {
  const Installation& before = join("user", "before");
  const Installation& after = join("user", "after");
  const Installation& loyal = join("user", "loyal");
  const std::string invitation = server().output_of({"invite", "--role", "user"});
  server().output_of({"revoke", "before"});
  server().output_of({"backup", "backup"});
  server().output_of({"revoke", "after"});
  const Installation& late = join("user", "late");
  server().kill_node();

  const bool in_place = GENERATE(true, false);
  Installation& heir = in_place ? server() : add_home("heir");
  const Finished restored = heir.p2hp({"restore", "backup"});
  REQUIRE(restored.status == 0);
  heir.start_node();
  if (in_place) {
    CHECK_THAT(restored.err,
               Contains(": late (user), loyal (user)\nrevoked or left: after, before\n"));
  } else {
    CHECK_THAT(restored.err,
               Contains("members as of 20") && Contains("p2hp revoke NAME") &&
                   Contains(": after (user), loyal (user)\nrevoked or left: before\n"));
    heir.output_of({"revoke", "after"});
  }
  CHECK_THAT(before.p2hp({"jobs"}).err, Contains("revoked"));
  CHECK_THAT(after.p2hp({"jobs"}).err, Contains("revoked"));
  CHECK(loyal.p2hp({"jobs"}).status == 0);
  CHECK(late.p2hp({"jobs"}).status == 0);
  CHECK_THAT(add_home("invited").p2hp({"join", invitation}).err, Contains("does not know"));
  const std::string fresh = heir.output_of({"invite", "--role", "user"});
  CHECK_THAT(add_home("namesake").p2hp({"join", fresh, "--name", "late"}).err, Contains("late-2"));
}

TEST_CASE_METHOD(PoolWithData, "neither a backup nor a restore destroys anything") {
  write_file(folder() / "taken/precious", "mine");
  CHECK(server().p2hp({"backup", "taken"}).status == 2);
  CHECK(server().p2hp({"backup", "taken/precious"}).status == 2);
  CHECK(read_file(folder() / "taken/precious") == "mine");
  CHECK(server().p2hp({"restore", "taken"}).status == 2);
  CHECK(join("user", "alice").p2hp({"backup", "backup"}).status == 2);

  server().output_of({"backup", "backup"});
  put("later", "newer than the backup");
  CHECK_THAT(server().p2hp({"restore", "backup"}).err, Contains("p2hp down"));
  server().kill_node();
  CHECK_THAT(server().p2hp({"restore", "backup"}).err, Contains("replaced-1"));
  Installation replaced(server().home() / "replaced-1", folder());
  replaced.start_node();
  CHECK_THAT(replaced.output_of({"data", "ls"}), Contains("later"));
}

TEST_CASE_METHOD(PoolWithData, "a damaged backup restores nothing") {
  server().output_of({"backup", "backup"});
  put("later", "newer than the backup");
  server().kill_node();
  const fs::path file = folder() / "backup" / (GENERATE(true, false) ? blob : "records");
  write_all(open_file(file, O_WRONLY).get(), "damage");
  const Finished refused = server().p2hp({"restore", "backup"});
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, Contains(file.filename().string() + " is damaged"));
  CHECK_FALSE(fs::exists(server().home() / "restore.draft"));
  server().start_node();
  CHECK_THAT(server().output_of({"data", "ls"}), Contains("later"));
}

TEST_CASE_METHOD(PoolWithData, "a restore that was cut after its decision is completed by up") {
  server().output_of({"backup", "backup"});
  server().kill_node();
  Installation& heir = add_home("heir");
  heir.output_of({"restore", "backup"});
  fs::create_directory(heir.home() / "restore.ready");
  for (const char* part : {"node.json", "datapool"}) {
    fs::rename(heir.home() / part, heir.home() / "restore.ready" / part);
  }
  heir.start_node({"up", "--listen", "127.0.0.1:0"});
  CHECK(serves_data(heir));
}

TEST_CASE_METHOD(PoolWithData, "a backup names a damaged file, and saves the rest") {
  put("sound", "sound content");
  write_all(open_file(server().home() / "datapool" / blob, O_WRONLY).get(), "damage");
  const Finished backup = server().p2hp({"backup", "backup"});
  CHECK(backup.status == 1);
  CHECK_THAT(backup.err, Contains(blob));
  CHECK_FALSE(fs::exists(folder() / "backup" / blob));
  Installation& heir = add_home("heir");
  CHECK_THAT(heir.p2hp({"restore", "backup"}).err, Contains("the backup lacks: 1"));
  heir.start_node({"up", "--listen", "127.0.0.1:0"});
  heir.output_of({"data", "get", "sound", "fetched"});
  CHECK(read_file(folder() / "fetched") == "sound content");
}

TEST_CASE_METHOD(PoolWithData, "a killed backup is known as incomplete, and leaves no snapshot") {
  // A pipe in the blob's place stops the backup in the middle of its copying.
  const fs::path stored = server().home() / "datapool" / blob;
  fs::remove(stored);
  REQUIRE(::mkfifo(stored.c_str(), 0600) == 0);
  const Descriptor pipe = open_file(stored, O_RDWR);
  const auto backup = server().start_p2hp({"backup", "backup"});
  REQUIRE(eventually([&] { return fs::exists(folder() / "backup" / blob); }));

  const bool server_dies_too = GENERATE(false, true);
  if (server_dies_too) server().start_node();
  CHECK(has_snapshot());
  if (server_dies_too) server().kill_node();
  backup->signal(SIGKILL);
  backup->wait();
  if (server_dies_too) server().start_node();
  CHECK(eventually([&] { return !has_snapshot(); }));
  CHECK_THAT(add_home("heir").p2hp({"restore", "backup"}).err, Contains("incomplete"));
}

}  // namespace
}  // namespace p2hp::test

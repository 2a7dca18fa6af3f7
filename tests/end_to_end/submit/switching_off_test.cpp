#include <catch2/catch.hpp>

#include "tests/end_to_end/faults/lan.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;

TEST_CASE("after --detach a chain needs neither its submitter's machine nor its files") {
  Lan lan;
  Host& laptop = lan.add_worker("laptop");
  const Installation& user = laptop.installation();
  const Installation& owner = lan.server().installation();
  user.output_of({"join", owner.output_of({"invite", "--role", "user"})});
  write_file(lan.folder() / "in/a", "A\n");
  write_file(lan.folder() / "in/b", "B\n");
  write_file(lan.folder() / "job.toml", R"(tag = "later"
[[step]]
name = "copy"
each = "in"
command = ["cp", "{}", "{stem}.copy"]
output = "*.copy"
[[step]]
input_from = "copy"
command = ["cat", "a.copy", "b.copy"])");

  const Finished submitted = user.p2hp({"submit", "job.toml", "--detach"});
  REQUIRE(submitted.out == "2\n");
  CHECK_THAT(submitted.err, Contains("may now be switched off; the tasks of its worker"));
  laptop.stop();
  CHECK_THAT(user.p2hp({"run", "--detach", "true"}).err, Contains("may now be switched off\n"));
  lan.cut_off({&laptop});
  fs::remove_all(lan.folder() / "in");

  lan.add_worker("pc1").installation().output_of({"prefs", "tag", "later"});
  owner.output_of({"wait", "2"});
  lan.reconnect(laptop);
  CHECK(user.output_of({"get", "2"}) == "A\nB");
}

}  // namespace
}  // namespace p2hp::test

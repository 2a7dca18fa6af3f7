#include <catch2/catch.hpp>

#include <random>
#include <set>

#include "fdtp/identity/token.hpp"
#include "fdtp/schema/conversions.hpp"
#include "fdtp/schema/job_spec.hpp"
#include "fdtp/schema/listing.hpp"
#include "fdtp/values/address.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"
#include "tests/unit/fdtp/outcome.hpp"

namespace p2hp {
namespace {

using namespace std::string_literals;
using Catch::Contains;
using Catch::StartsWith;
using test::outcome_of;
using Model = std::set<TaskIndex>;

constexpr TaskIndex universe = 60;

struct ModelledSet {
  void add(Range range) {
    set.add(range);
    for (TaskIndex index = range.first; index < range.end; ++index) model.insert(index);
  }

  RangeSet set;
  Model model;
};

/// Some are empty, and some end before they start.
Range random_range(std::mt19937& random) {
  const TaskIndex first = random() % (universe - 10);
  return {first, first + random() % 10 - std::min<TaskIndex>(first, 1)};
}

Model those_of(const Model& model, const std::function<bool(TaskIndex)>& wanted) {
  Model chosen;
  std::ranges::copy_if(model, std::inserter(chosen, chosen.end()), wanted);
  return chosen;
}

void require_same(const RangeSet& set, const Model& model) {
  std::vector<Range> runs;
  for (const TaskIndex index : model) {
    if (runs.empty() || runs.back().end != index) runs.push_back({index, index});
    ++runs.back().end;
  }
  REQUIRE(set.ranges() == runs);
  REQUIRE(set.size() == model.size());
  REQUIRE(set.empty() == model.empty());
  if (!model.empty()) REQUIRE(set.lowest() == *model.begin());
  Model visited;
  set.for_each([&](TaskIndex index) { visited.insert(index); });
  REQUIRE(visited == model);
  for (TaskIndex index = 0; index <= universe; ++index) {
    if (set.contains(index) != model.contains(index)) FAIL("wrong about " << index);
  }
}

void change_at_random(ModelledSet& ours, const ModelledSet& other, std::mt19937& random) {
  auto& [set, model] = ours;
  const auto took = [&ours](const RangeSet& taken, const Model& expected) {
    require_same(taken, expected);
    for (const TaskIndex index : expected) ours.model.erase(index);
  };
  const Range range = random_range(random);
  const std::size_t count = random() % 12;
  const auto available = static_cast<std::ptrdiff_t>(std::min(count, model.size()));
  switch (random() % 8) {
    case 0:
      set.remove(range);
      std::erase_if(model, [&](TaskIndex i) { return range.first <= i && i < range.end; });
      return;
    case 1:
      return took(set.take_lowest(count), {model.begin(), std::next(model.begin(), available)});
    case 2:
      return took(set.take_highest(count), {std::prev(model.end(), available), model.end()});
    case 3:
      return took(set.take(other.set),
                  those_of(model, [&](TaskIndex i) { return other.model.contains(i); }));
    case 4:
      set.add(other.set);
      return model.insert(other.model.begin(), other.model.end());
    default:
      return ours.add(range);
  }
}

wire::Ranges ranges_of(std::initializer_list<std::uint64_t> steps) {
  wire::Ranges ranges;
  ranges.mutable_steps()->Add(steps.begin(), steps.end());
  return ranges;
}

/// A path that ends in "*" stands for a folder.
std::string verdict_on(const std::vector<std::string>& paths) {
  Files files;
  for (const std::string& path : paths) {
    wire::File& file = *files.Add();
    file.set_path(path.substr(0, path.find('*')));
    if (path.ends_with('*')) file.set_kind(wire::File::FOLDER);
    *file.mutable_blob() = to_wire(Blob());
  }
  return outcome_of([&] { check_files(files); });
}

void add_part(wire::JobSpec& spec, std::int64_t first, std::uint64_t step, std::uint64_t count) {
  wire::Progression& part = *spec.add_array();
  part.set_first(first);
  part.set_step(step);
  part.set_count(count);
}

TEST_CASE("a RangeSet behaves as a set of indexes") {
  std::mt19937 random(1);
  ModelledSet ours;
  for (int round = 0; round < 3000; ++round) {
    CAPTURE(round);
    ModelledSet other;
    for (auto runs = random() % 5; runs > 0; --runs) other.add(random_range(random));
    change_at_random(ours, other, random);
    require_same(ours.set, ours.model);
    const auto shared = [&](TaskIndex index) { return other.model.contains(index); };
    require_same(ours.set & other.set, those_of(ours.model, shared));
    require_same(ours.set - other.set, those_of(ours.model, std::not_fn(shared)));
    REQUIRE(from_wire(to_wire(ours.set)) == ours.set);
  }
}

TEST_CASE("ranges travel as gaps and lengths") {
  const RangeSet tasks{{2, 5}, {10, limits::tasks_per_job}};
  const wire::Ranges expected = ranges_of({2, 3, 5, limits::tasks_per_job - 10});
  CHECK(to_wire(tasks).SerializeAsString() == expected.SerializeAsString());
  CHECK(from_wire(expected) == tasks);
  CHECK(from_wire(ranges_of({0, 2, 0, 2, 3, 0})) == RangeSet{{0, 4}});
  for (const wire::Ranges& malformed :
       {ranges_of({1, limits::tasks_per_job}), ranges_of({5, UINT64_MAX}), ranges_of({1, 2, 3})}) {
    CHECK_THAT(outcome_of([&] { from_wire(malformed); }), StartsWith("protocol: "));
  }
}

TEST_CASE("a peer's failure is made safe to show") {
  wire::Failure failure;
  failure.set_code(99);
  failure.set_message("\x1b[2J" + std::string(2 * limits::error_text, 'x'));
  CHECK(test::describe(from_wire(failure)) ==
        "failed: \\x1b[2J" + std::string(limits::error_text - 4, 'x'));
}

TEST_CASE("an invitation survives line breaks, and any other damage is noticed") {
  wire::Token token;
  token.add_addresses("a:1");
  token.set_secret("\xff\xfe\xfd");
  token.set_role(wire::WORKER);
  const std::string text = encode_token(token);
  CHECK(text == "p2hp1_8Rlm7woDYToxGgP__v0gAw");
  CHECK(
      decode_token(" " + text.substr(0, 9) + "\r\n" + text.substr(9) + "\n").SerializeAsString() ==
      token.SerializeAsString());
  for (std::size_t i = 0; i < text.size(); ++i) {
    std::string mistyped = text;
    mistyped[i] = mistyped[i] == 'Q' ? 'g' : 'Q';
    const auto complaint = Contains(i < 6 ? "not an invitation" : "cut short or mistyped");
    CHECK_THAT(outcome_of([&] { decode_token(mistyped); }), StartsWith("invalid: ") && complaint);
    CHECK_THAT(outcome_of([&] { decode_token(text.substr(0, i)); }), complaint);
  }
}

TEST_CASE("an address is a host and a port") {
  CHECK(Address::parse("[::1]:7427").host == "::1");
  CHECK(Address::parse("pool.lan:65535").port == 65535);
  for (const char* text : {"10.0.0.1:1", "my_pc-2.lan:7427", "[fe80::1%eth0]:0"}) {
    CHECK(Address::parse(text).text() == text);
  }
  for (const char* text : {"", "7427", "host", "host:", ":1", "host:65536", "host:-1", "host:1x",
                           "::1:80", "[::1]", "[]:1", "[a%b]:1", "a b:1", "http://host:1"}) {
    CAPTURE(text);
    CHECK_THAT(outcome_of([&] { Address::parse(text); }), Contains("is not HOST:PORT"));
  }
}

TEST_CASE("printable text keeps every script and escapes what could drive a terminal") {
  CHECK(printable("naïve 蛋白质 🧬") == "naïve 蛋白质 🧬");
  CHECK(printable("a\0\n\x1b\x7f"s) == "a\\x00\\x0a\\x1b\\x7f");
  CHECK(printable("\u009b\u0080é") == "\\xc2\\x9b\\xc2\\x80é");
  CHECK(printable("a\xe2\x80\xaez\xe2\x80\xac…") == "a\\xe2\\x80\\xaez\\xe2\\x80\\xac…");
  CHECK(printable("\xffé\xe8\x9b") == "\\xffé\\xe8\\x9b");
  CHECK(printable("\xc0\x9b \xed\xa0\x80") == "\\xc0\\x9b \\xed\\xa0\\x80");
  CHECK(in_quotes(std::string(201, 'x')) == '"' + std::string(200, 'x') + "...\"");
}

TEST_CASE("no file of a listing can leave its folder or collide with another") {
  CHECK(verdict_on({"a*", "a/b c", "d/e/f", "-x\n\"é", "..a", std::string(255, 'n')}) == "ok");
  for (const std::string& path : {""s, "/etc/passwd"s, ".."s, "../a"s, "a/../../b"s, "a/.."s, "."s,
                                  "./a"s, "a//b"s, "a/"s, "a\0b"s, "..*"s, std::string(256, 'n')}) {
    CAPTURE(path);
    CHECK_THAT(verdict_on({"fine", path}), Contains("does not name a file inside its folder"));
  }
  CHECK_THAT(verdict_on({std::string(limits::path_bytes + 1, 'n')}), Contains("is longer than"));
  CHECK(verdict_on({"a", "a*"}) == "invalid: the path \"a\" occurs twice");
  CHECK(verdict_on({"a/b/c", "a"}) == "invalid: the path \"a\" is both a file and a folder");
  CHECK_THAT(verdict_on({"a/b/c", "a/b*", "a"}), Contains("both a file and a folder"));
}

TEST_CASE("a job's tasks are the numbers of its array") {
  wire::JobSpec spec;
  CHECK(initial_tasks(spec) == 1);
  spec.set_warm(true);
  CHECK(initial_tasks(spec) == 0);
  CHECK(array_value(spec.array(), 9) == 9);
  add_part(spec, -10, 5, 3);
  add_part(spec, INT64_MIN, UINT64_MAX, 2);
  CHECK(initial_tasks(spec) == 5);
  CHECK(array_value(spec.array(), 1) == -5);
  CHECK(array_value(spec.array(), 3) == INT64_MIN);
  CHECK(array_value(spec.array(), 4) == INT64_MAX);
}

TEST_CASE("a job that is malformed or past a limit is refused with the cause") {
  using Spec = wire::JobSpec;
  const auto check = [](const std::string& complaint, void (*spoil)(Spec&)) {
    Spec spec;
    spec.add_command("true");
    add_part(spec, 1, 1, 10);
    REQUIRE_NOTHROW(check_job_spec(spec));
    spoil(spec);
    CHECK_THAT(outcome_of([&] { check_job_spec(spec); }), Contains(complaint));
  };
  check("no command", [](Spec& spec) { spec.clear_command(); });
  check("no command", [](Spec& spec) { spec.set_command(0, ""); });
  check("NUL", [](Spec& spec) { spec.add_command("a\0b"s); });
  check("longer", [](Spec& spec) { spec.add_command(std::string(limits::command_bytes, 'x')); });
  check("name is longer", [](Spec& spec) { spec.set_name(std::string(256, 'x')); });
  check("retries", [](Spec& spec) { spec.set_retries(limits::retries + 1); });
  check("inputs or an array", [](Spec& spec) { spec.set_warm(true); });
  check("is empty", [](Spec& spec) { add_part(spec, 1, 1, 0); });
  check("is empty", [](Spec& spec) { add_part(spec, 1, 0, 1); });
  check("tasks", [](Spec& spec) { add_part(spec, 1, 1, limits::tasks_per_job - 9); });
  check("64 bits", [](Spec& spec) { add_part(spec, INT64_MAX, 1, 2); });
  check("64 bits", [](Spec& spec) { add_part(spec, 0, UINT64_MAX / 2 + 1, 3); });
  check("inside its folder", [](Spec& spec) { spec.add_files()->set_path("../x"); });
  check("32 bytes", [](Spec& spec) { spec.add_files()->set_path("x"); });
  check("parts", [](Spec& spec) {
    for (std::size_t i = 0; i < limits::array_parts; ++i) add_part(spec, 1, 1, 1);
  });
}

}  // namespace
}  // namespace p2hp

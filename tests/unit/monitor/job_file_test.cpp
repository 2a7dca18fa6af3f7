#include "monitor/job_file.hpp"

#include <catch2/catch.hpp>

#include "fdtp/values/limits.hpp"
#include "tests/fixtures/process.hpp"
#include "tests/unit/fdtp/outcome.hpp"

namespace p2hp::monitor {
namespace {

using Catch::Contains;
using Catch::StartsWith;
using test::outcome_of;
using Numbers = std::vector<std::int64_t>;
using Texts = std::vector<std::string>;

Numbers numbers_in(const Array& array) {
  wire::JobSpec spec;
  *spec.mutable_array() = array;
  Numbers numbers;
  for (TaskIndex i = 0; i < initial_tasks(spec); ++i) numbers.push_back(array_value(array, i));
  return numbers;
}

std::string verdict_on(const std::string& text) {
  return outcome_of([&] { parse_job_file(text, "job.toml"); });
}

std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

TEST_CASE("an array is numbers, spans and steps between commas") {
  CHECK(numbers_in(parse_array("7")) == Numbers{7});
  CHECK(numbers_in(parse_array("0-11:5")) == Numbers{0, 5, 10});
  CHECK(numbers_in(parse_array(" 4, 1 ,7 - 9 : 1")) == Numbers{4, 1, 7, 8, 9});
  CHECK(numbers_in(parse_array("-3--2,-1-0")) == Numbers{-3, -2, -1, 0});
  CHECK(numbers_in(parse_array("-9223372036854775808-9223372036854775807:18446744073709551615")) ==
        Numbers{INT64_MIN, INT64_MAX});
  CHECK(parse_array("1-1000000000000")[0].count() == limits::tasks_per_job);
}

TEST_CASE("a wrong array is refused with the cause") {
  const auto verdict = [](const std::string& text) {
    return outcome_of([&] { parse_array(text); });
  };
  for (const char* text : {"", " ", "a", "1,", ",1", "1-", "-", "1-2-3", "1-5:", "1-5:0", "1-5:-1",
                           "1..5", "1 2", "0x10", "9223372036854775808"}) {
    CAPTURE(text);
    CHECK_THAT(verdict(text), StartsWith("invalid: ") && Contains("is not an array such as"));
  }
  CHECK(verdict("5-1") == "invalid: the array \"5-1\" ends before it starts");
  CHECK_THAT(verdict("0-1000000000000"), Contains("at most 1000000000000 tasks"));
  CHECK_THAT(verdict("-9223372036854775808-9223372036854775807"), Contains("at most"));
}

TEST_CASE("a JobFile means the same from any editor") {
  const std::string start = GENERATE("", "\xef\xbb\xbf", "\n \t\n");
  const std::string end = GENERATE("\n", "\r\n", " # it's é\r\n\r\n");
  const JobFile job = parse_job_file(
      start + "Name = \"carrés\"" + end + R"(COMMAND = ["sh", 'a\b', "{}"])" + end +
          "array = \"1-3\"" + end + "input = [\"db/\", \"a b\"]" + end + "retries = 0",
      "job.toml");
  CHECK(job.name == "carrés");
  CHECK(job.command == Texts{"sh", "a\\b", "{}"});
  CHECK(numbers_in(job.array) == Numbers{1, 2, 3});
  CHECK(job.inputs == Texts{"db/", "a b"});
  CHECK(job.retries == 0);
}

TEST_CASE("a JobFile needs only a command, and one input needs no list") {
  const JobFile job = parse_job_file("command = ['true']\ninput = 'db'", "job.toml");
  CHECK(job.array.empty());
  CHECK(job.retries == 2);
  CHECK(job.inputs == Texts{"db"});
  CHECK_THAT(verdict_on(""), StartsWith("invalid: job.toml: a JobFile needs a command"));
}

TEST_CASE("a mistake in a JobFile is named with its line") {
  const auto [line, complaint] = GENERATE(table<std::string, std::string>({
      {"retrys = 1", R"(unknown key "retrys"; did you mean "retries"?)"},
      {"colour = 1", R"(unknown key "colour"; the keys are array, command,)"},
      {"[job]", R"(unknown key "job")"},
      {R"("\u001b" = 1)", R"(unknown key "\x1b")"},
      {"name = 'again'", R"("name" is given twice)"},
      {"command = 'echo hi'", R"("command" must be a list of strings)"},
      {"command = ['sleep', 1]", R"("command" must be a list of strings)"},
      {"command = []", R"("command" must not be empty)"},
      {"array = 10", R"("array" must be a string)"},
      {"array = '9-1'", "ends before it starts"},
      {"input = true", R"("input" must be a list of strings)"},
      {"retries = '2'", "must be a whole number from 0 to 1000"},
      {"retries = 2.0", "must be a whole number"},
      {"retries = -1", "must be a whole number"},
      {"retries = 1001", "must be a whole number"},
      {"array = “1-3”", "must be between plain quotation marks"},
      {"é = 1", "must be between plain quotation marks"},
      {"array = 'open", "Error while parsing"},
      {"[=", "Error while parsing"},
      {"command = [}", "Error while parsing"},
  }));
  CHECK_THAT(verdict_on("NAME = 'first'\r\n\r\n" + line),
             StartsWith("invalid: job.toml:3: ") && Contains(complaint));
}

TEST_CASE("deep nesting is refused before it exhausts the stack") {
  const std::string key = repeated("a.", 500'000) + "a";
  for (const std::string& text :
       {"a = " + repeated("[", 500'000), repeated("a = {", 200'000), key + " = 1", "[" + key + "]",
        R"(a = {b = """x"""", c = '\', d = "\"", )" + key + " = 1}"}) {
    CHECK_THAT(verdict_on(text), StartsWith("invalid: job.toml:1: "));
  }
}

TEST_CASE("strings and comments may hold what the rest of a JobFile may not") {
  const std::string text = repeated("é.", 1000);
  const JobFile job =
      parse_job_file("# " + text + "\ncommand = ['', \"\\\"" + text + "\", '''\n'" + text +
                         "'''', \"\"\"#\"\"" + text + "\"\"\", '\\', '" + text + "']",
                     "job.toml");
  CHECK(job.command == Texts{"", '"' + text, "'" + text + "'", "#\"\"" + text, "\\", text});
}

TEST_CASE("a JobFile that is missing, a folder or too long is refused by name") {
  const TemporaryFolder folder;
  test::write_file(folder / "long.toml", std::string(limits::job_file_bytes + 1, ' '));
  CHECK_THAT(outcome_of([&] { read_job_file(folder / "none.toml"); }),
             StartsWith("not_found: ") && Contains("none.toml"));
  CHECK_THAT(outcome_of([&] { read_job_file(folder.path()); }), Contains("is a folder"));
  CHECK_THAT(outcome_of([&] { read_job_file(folder / "long.toml"); }),
             Contains("long.toml is longer than the limit"));
}

}  // namespace
}  // namespace p2hp::monitor

#include "apps/p2hp/follow/wording.hpp"

#include <catch2/catch.hpp>

#include "apps/p2hp/follow/shortfall.hpp"
#include "apps/p2hp/output/harmless.hpp"
#include "tests/fixtures/process.hpp"

namespace p2hp::cli {
namespace {

using Catch::Contains;

wire::Result failure(TaskIndex index, const std::string& words,
                     wire::Result::Cause cause = wire::Result::FAULT) {
  wire::Result result;
  result.set_index(index);
  result.set_failure(words);
  result.set_cause(cause);
  return result;
}

TEST_CASE("tasks are listed by their numbers, as an array is written") {
  wire::JobStatus job;
  CHECK(task_list(job, {{0, 1}}) == "task 1");
  CHECK(task_ranges(job, {{0, 3}, {4, 5}, {7, 9}}, 2) == "1-3,5 and 2 more");
  for (const auto& [first, step] : {std::pair{100, 10}, std::pair{1, 1}}) {
    wire::Progression& part = *job.add_array();
    part.set_first(first);
    part.set_step(step);
    part.set_count(5);
  }
  CHECK(task_list(job, {{0, 1}, {2, 8}}) == "tasks 100,120-140:10,1-3");
}

TEST_CASE("a tally knows what is missing, whatever the order and through a retry") {
  wire::JobStatus job;
  job.set_tasks(8);
  Tally tally;
  tally.add(failure(4, "bad"));
  tally.add(failure(1, "late", wire::Result::EXPIRED));
  tally.add(failure(2, "bad"));
  tally.add(failure(2, ""));
  CHECK(shortfall_text(job, tally.shortfall(job)) ==
        "failed: task 5\nexpired: task 2\nnot finished: tasks 1,4,6-8\n");
  job.set_state(wire::JobStatus::CANCELLED);
  job.set_ending(wire::JobStatus::DEADLINE_PASSED);
  CHECK(shortfall_text(job, tally.shortfall(job)) == "failed: task 5\nexpired: tasks 1-2,4,6-8\n");
}

TEST_CASE("a shell takes a word back as it was") {
  const std::string word = GENERATE("", "a/b.c", "it's $HOME \\ *",
                                    "\x1b"
                                    "a\n'\\n\xff");
  CHECK(as_word(word) == harmless(as_word(word)));
  CHECK(test::run({{"bash", "-c", "printf '[%s]' " + as_word(word) + " end"}}).out ==
        "[" + word + "][end]");
}

TEST_CASE("advice follows the cause") {
  wire::Result result = failure(0, "exit status 127");
  result.set_error_tail(GENERATE("sh: 1: blastp: not found\n", "bash: blastp: command not found"));
  CHECK_THAT(advice_for(result), Contains("./blastp") && Contains("--needs blastp"));
  CHECK_THAT(advice_for(failure(0, "x", wire::Result::OUT_OF_MEMORY)), Contains("--memory"));
  CHECK_THAT(advice_for(failure(0, "x", wire::Result::OUT_OF_TIME)), Contains("--time"));
  CHECK_THAT(advice_for(failure(0, "x", wire::Result::OUT_OF_DISK)), Contains("--disk"));
  CHECK(advice_for(failure(0, "exit status 1")).empty());
}

TEST_CASE("a text is made harmless alike, wherever it is cut into pieces") {
  const std::string text = "a\t\u00e9\u20ac\U0001F600\r\n\x1b[2J\rb\xc2\x9b\xff";
  const std::string shown = "a\t\u00e9\u20ac\U0001F600\n\\x1b[2J\nb\\xc2\\x9b\\xff";
  for (std::size_t cut = 0; cut <= text.size(); ++cut) {
    std::string first = text.substr(0, cut);
    const std::string second = take_unfinished_end(first) + text.substr(cut);
    CHECK(harmless(first) + harmless(second) == shown);
  }
}

}  // namespace
}  // namespace p2hp::cli

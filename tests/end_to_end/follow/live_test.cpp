#include <csignal>
#include <thread>

#include "tests/end_to_end/follow/terminal.hpp"
#include "tests/end_to_end/follow/user.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;

TEST_CASE_METHOD(Owner, "the bar has a finishing time, fits, and leaves only the tasks' output") {
  const unsigned short columns = GENERATE(100, 40);
  Terminal terminal(
      user,
      Words{"run", "--array", "1-4"} +
          script("case $1 in 2) printf 'no end '; exit;; 3) " + gate.wait() + ";; esac; echo $1"),
      columns);
  REQUIRE(reaches("1", "succeeded", "3"));
  std::this_thread::sleep_for(std::chrono::seconds(1));  // the bar would have come by now
  CHECK(terminal.screen() == "1\nno end");
  REQUIRE(gate.lets_one_pass());
  CHECK(terminal.wait() == 0);
  CHECK(terminal.screen() == "1\nno end 3\n4\n");

  Terminal next(
      user, Words{"run", "--array", "1-4"} + script("[ $1 != 2 ] || " + gate.wait() + "; echo $1"),
      columns);
  CHECK(next.shows("75% 3/4 done, ETA "));
  REQUIRE(gate.lets_one_pass());
  CHECK(next.wait() == 0);
  CHECK(next.screen() == "1\n2\n3\n4\n");
  CHECK(next.widest() < columns);
}

TEST_CASE_METHOD(Owner, "a job that ends at once has no bar") {
  CHECK(eventually([&] {  // on a busy machine not every one does
    Terminal terminal(user, {"run", "--", "echo", "quick"});
    return terminal.wait() == 0 && terminal.written() == "quick\r\n";
  }));
}

TEST_CASE_METHOD(Owner, "wait has a bar on a terminal, and nowhere else") {
  const std::string job = detach(script(gate.wait()));
  const auto plain = user.start_p2hp({"wait", job});
  Terminal terminal(user, {"wait", job});
  CHECK(terminal.shows("0/1 done, 1 running"));
  REQUIRE(gate.lets_one_pass());
  CHECK(terminal.wait() == 0);
  CHECK(terminal.screen() == "job 1 done: 1 of 1 task succeeded, 0 failed\n");
  CHECK(plain->wait().err == terminal.screen());
}

TEST_CASE_METHOD(Owner, "Ctrl-C says how to reattach or cancel, and the job goes on") {
  Terminal terminal(user, Words{"run", "--to", "out"} + script(gate.wait() + "; echo late"));
  REQUIRE(terminal.shows("0/1 done"));
  terminal.press_control_c();
  CHECK(terminal.wait() == 128 + SIGINT);
  CHECK_THAT(terminal.screen(), Contains("p2hp watch 1") && Contains("p2hp get 1 --to out") &&
                                    Contains("p2hp cancel 1"));
  REQUIRE(gate.lets_one_pass());
  user.output_of({"wait", "1"});
  CHECK(user.output_of({"get", "1"}) == "late");
}

TEST_CASE_METHOD(LoneUser, "Ctrl-C stops a job on the private pool, and retry runs the rest") {
  Terminal terminal(
      user, Words{"run", "--array", "1-2"} + script("[ $1 = 1 ] || " + gate.wait() + "; echo $1"));
  REQUIRE(terminal.shows("1/2 done"));
  terminal.press_control_c();
  CHECK(terminal.wait() == 128 + SIGINT);
  CHECK_THAT(terminal.screen(), Contains("was stopped") && Contains("p2hp retry 1"));
  const Finished so_far = user.p2hp({"get", "1"});
  CHECK(so_far.out == "1\n");
  CHECK_THAT(so_far.err, Contains("was cancelled") && Contains("not finished: task 2"));
  REQUIRE(gate.is_deserted());

  CHECK_THAT(user.p2hp({"retry", "1"}).err, Contains("retrying 1 task"));
  REQUIRE(gate.lets_one_pass());
  user.output_of({"wait", "1"});
  CHECK(user.output_of({"get", "1"}) == "1\n2");
}

TEST_CASE_METHOD(Owner, "watch shows running tasks and failures as they happen") {
  const Gate last;
  const std::string job = detach(
      Words{"--array", "1-2", "--retries", "0", "--name", "seen"} +
      script("if [ $1 = 1 ]; then " + gate.wait() + "; echo oh >&2; exit 3; fi; " + last.wait()));
  Terminal terminal(user, {"watch", job});
  const auto plain = user.start_p2hp({"watch", job});
  const auto json = user.start_p2hp({"watch", job, "--json"});
  CHECK(terminal.shows("task 2 on server, for "));
  CHECK(comes_to_say([&] { return plain->out(); }, "task 2 on server, for "));
  CHECK(comes_to_say([&] { return json->out(); }, R"({"task":2,"worker":"server")"));
  REQUIRE(gate.lets_one_pass());
  const std::string failure = "error: task 1 failed: exit status 3\n       oh\n";
  CHECK(terminal.shows(failure));
  CHECK(comes_to_say([&] { return plain->out(); }, failure));

  REQUIRE(last.lets_one_pass());
  const std::string end = "job 1 failed: 1 of 2 tasks succeeded, 1 failed\n";
  CHECK(terminal.wait() == 1);
  CHECK_THAT(terminal.screen(), Catch::StartsWith("job 1 \"seen\"\n" + failure + end));
  CHECK_THAT(plain->wait().out, Catch::EndsWith(end) && !Contains("\r") && !Contains("\x1b"));
  CHECK_THAT(json->wait().out, Contains(R"({"event":"failure")") && Contains(R"({"event":"end")"));
}

TEST_CASE_METHOD(Owner, "logs go from the running try to its result without loss or repeat") {
  const std::string lines = numbers(1, 100'000);
  const std::string job =
      detach(script("seq 100000; seq 100000 >&2; " + gate.wait() + "; echo out; echo err >&2"));
  const auto one = user.start_p2hp({"logs", job, "0", "--follow"});
  const auto all = user.start_p2hp({"logs", job, "-f"});
  REQUIRE(gate.is_reached());
  const Finished so_far = user.p2hp({"logs", job});
  CHECK((so_far.out == lines && so_far.err == lines));
  CHECK(eventually([&] { return one->err() == lines && all->err() == lines; }));

  REQUIRE(gate.lets_one_pass());
  for (const Finished& whole : {one->wait(), all->wait(), user.p2hp({"logs", job, "1"})}) {
    CHECK(whole.status == 0);
    CHECK((whole.out == lines + "out\n"));
    CHECK((whole.err == lines + "err\n"));
  }
  check_error(user.p2hp({"logs", job, "2"}), 2, "has no task \"2\"");
}

TEST_CASE_METHOD(Owner, "logs tell tasks apart, and one try from the next") {
  const std::string job =
      detach(Words{"--array", "5-6", "--retries", "1"} +
             script("echo said $1; [ $1 = 5 ] || { " + gate.wait() + "; exit 1; }"));
  const auto follower = user.start_p2hp({"logs", job, "6", "--follow"});
  REQUIRE(reaches(job, "succeeded", "1"));
  REQUIRE(comes_to_say([&] { return follower->out(); }, "said 6"));
  const Finished all = user.p2hp({"logs", job});
  CHECK(all.out == "said 5\nsaid 6\n");
  CHECK(all.err == "==> task 5 <==\n==> task 6 <==\n");
  CHECK(user.output_of({"logs", job, "5", "--json"}) ==
        R"({"job":1,"task":5,"stream":"stdout","text":"said 5\n"})");

  REQUIRE(gate.lets_one_pass());
  REQUIRE((comes_to_say([&] { return follower->err(); }, "started again") && gate.lets_one_pass()));
  const Finished followed = follower->wait();
  CHECK(followed.out == "said 6\nsaid 6\n");
  CHECK_THAT(followed.err, Contains("task 6 failed 2 times"));
}

TEST_CASE_METHOD(Owner, "no output, name or input can drive the terminal") {
  const std::string evil = "\x1b]0;title\a\x1b[31m\xc2\x9b\xe2\x80\xae\bmark";
  write_file(folder / "list", evil + "1\n" + evil + "2\n");
  write_file(folder / "out" / (evil + "2"), "mine");
  const std::string job =
      detach(Words{"--name", evil, "--each-line", "list", "--output", "*2"} +
             script(R"(case "$1" in *2) echo > "$1"; exit;; esac; echo "$1" >&2; exit 1)"));
  const std::string loud = detach({"--", "echo", evil});
  const std::string stuck = detach({"--needs", evil, "--", "true"});
  for (const Words& command : std::vector<Words>{{"watch", job},
                                                 {"jobs"},
                                                 {"jobs", "--json"},
                                                 {"why", job},
                                                 {"why", job, "1", "--json"},
                                                 {"why", stuck},
                                                 {"logs", job},
                                                 {"logs", loud, "-f"},
                                                 {"get", job, "--to", "out"}}) {
    Terminal terminal(user, command);
    terminal.wait();
    INFO(command[0] << ": " << terminal.written());
    CHECK_THAT(terminal.written(),
               Contains("mark") && !Contains("\x1b]") && !Contains("\x1b[31m") && !Contains("\a") &&
                   !Contains("\xc2\x9b") && !Contains("\xe2\x80\xae") && !Contains("\b"));
  }
  CHECK(user.output_of({"logs", loud}) == evil);
}

}  // namespace
}  // namespace p2hp::test

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <csignal>

#include "slot.hpp"
#include "tests/fixtures/process.hpp"

namespace p2hp::test {

TEST_CASE("a task's end is told in words") {
  SLOT_UNDER_EACH_SCHEME(slot);
  slot.add_input("no-interpreter", "#!/no/such/interpreter\n");
  slot.add_input("foreign", std::string("\177ELF") + std::string(100, '\0'));
  CHECK(slot.run({"true"}).failure.empty());
  CHECK(slot.shell("exit 3").failure == "exit status 3");
  CHECK(slot.shell("kill -SEGV $$").failure == "killed by signal 11 (Segmentation fault)");
  CHECK(slot.run({"no-such"}).failure == "cannot run no-such: No such file or directory");
  CHECK(slot.run({"./folder"}).failure == "cannot run ./folder: Permission denied");
  CHECK(slot.run({"./foreign"}).failure == "cannot run ./foreign: Exec format error");
  CHECK(slot.run({"./no-interpreter"}).failure ==
        "cannot run ./no-interpreter: its interpreter is missing");
  CHECK(slot.run({}).failure == "cannot run an empty command");
  CHECK(slot.run({"echo", std::string("a\0b", 3)}).failure ==
        "cannot run a command that holds a NUL byte");
  CHECK(slot.run({"echo", std::string(8 << 20, 'x')}).failure ==
        "cannot run echo: Argument list too long");
  CHECK(slot.run({"true"}).failure.empty());
}

TEST_CASE("inputs can be read and run from the task's folder") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const std::string odd_name = "-a \"b'\nc \xe6\x97\xa5";
  slot.add_input(odd_name, "odd\n");
  slot.add_input("bare-script", "echo bare \"$1\"\n");
  CHECK(slot.printed_by("cat data.txt folder/inner.txt \"$PWD/data.txt\"") ==
        "data\ninner\ndata\n");
  CHECK(slot.run({"./program", "x"}).output == "program ran with x\n");
  CHECK(slot.run({"./bare-script", "x"}).output == "bare x\n");
  CHECK(slot.run({"cat", "--", odd_name}).output == "odd\n");
}

TEST_CASE("a program that the PC lacks is told from a task's own failure") {
  SLOT_UNDER_EACH_SCHEME(slot);
  using enum worker::TaskExit::Cause;
  slot.add_input("no-interpreter", "#!/no/such/interpreter\n");
  slot.add_input("not-on-path", "#!/usr/bin/env no-such\n");
  CHECK(slot.run({"no-such"}).cause == no_program);
  CHECK(slot.run({"/usr/bin/no-such"}).cause == no_program);
  CHECK(slot.run({"./no-interpreter"}).cause == no_program);
  CHECK(slot.run({"./not-on-path"}).cause == no_program);
  CHECK(slot.shell("no-such").cause == no_program);
  CHECK(slot.run({"./no-such"}).cause == fault);
  CHECK(slot.shell("exit 127").cause == fault);
}

TEST_CASE("every task has an empty home apart from its folder") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const std::string script =
      "set -e; ls -A ~; mkdir ~/.cache; echo a > ~/.cache/f; chmod 400 ~/.cache/f; cat ~/.cache/f;"
      "test ! -e .cache; test ! -e $TMPDIR/.cache";
  CHECK(slot.printed_by(script) == "a\n");
  CHECK(slot.printed_by(script) == "a\n");
}

TEST_CASE("J4: arguments arrive unchanged") {
  SLOT_UNDER_EACH_SCHEME(slot);
  std::string bytes = random_bytes(100'000, 1);
  std::ranges::replace(bytes, '\0', ' ');
  const bool same =
      slot.run({"printf", "%s|", "", "-n $HOME *", bytes}).output == "|-n $HOME *|" + bytes + "|";
  CHECK(same);
}

TEST_CASE("a task gets a small environment of its own") {
  SLOT_UNDER_EACH_SCHEME(slot);
#ifdef P2HP_SANITIZED
  const std::string names = "HOME LANG LSAN_OPTIONS PATH TMPDIR\n";
#else
  const std::string names = "HOME LANG PATH TMPDIR\n";
#endif
  CHECK(slot.printed_by("env | cut -d= -f1 | grep -vx -e PWD -e SHLVL -e _ | sort | xargs") ==
        names);
  CHECK(slot.printed_by("umask && cat") == "0022\n");
  slot.sandbox().start({"printenv", "EXTRA", "LANG"}, {"EXTRA=0", "EXTRA=a=b", "LANG=C"});
  CHECK(slot.sandbox().wait().output == "a=b\nC\n");
}

TEST_CASE("a task starts with no signal ignored or blocked") {
  SLOT_UNDER_EACH_SCHEME(slot);
  sigset_t blocked;
  sigset_t before;
  ::sigemptyset(&blocked);
  ::sigaddset(&blocked, SIGUSR1);
  ::pthread_sigmask(SIG_BLOCK, &blocked, &before);
  slot.sandbox();
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);

  CHECK(slot.shell("kill -PIPE $$").failure == "killed by signal 13 (Broken pipe)");
  CHECK(slot.printed_by_python("import signal; print(signal.pthread_sigmask(0, []))") == "set()\n");
  if (scheme.isolation == worker::Isolation::namespaces) {
    CHECK(slot.run({"grep", "-c", "^Sig\\(Ign\\|Blk\\):.0*$", "/proc/self/status"}).output ==
          "2\n");
  }
}

TEST_CASE("a task has its three streams, its socket if it was given one, and no other descriptor") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const Descriptor careless(::open("/dev/null", O_RDONLY));
  const std::string list = "for n in $(seq 0 99); do test -e /dev/fd/$n && printf $n,; done; ";
  CHECK(slot.shell(list).output == "0,1,2,");

  std::array<int, 2> ends{};
  REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  const Descriptor ours(ends[0]);
  slot.sandbox().start({"sh", "-c", list + "read word <&3; echo $word$word >&3"}, {},
                       Descriptor(ends[1]));
  write_all(ours.get(), "ab\n");
  std::array<char, 16> answer{};
  CHECK(std::string(answer.data(), read_some(ours.get(), answer)) == "abab\n");
  CHECK(read_some(ours.get(), answer) == 0);
  CHECK(slot.sandbox().wait().output == "0,1,2,3,");
  CHECK(slot.shell(list).output == "0,1,2,");
}

TEST_CASE("everyday tools work") {
  SLOT_UNDER_EACH_SCHEME(slot);
  CHECK(slot.printed_by("timeout 0.05 sleep 9; echo $?") == "124\n");
  CHECK(slot.printed_by("f=$(mktemp) && echo a > $f && mv $f . && cat tmp.*") == "a\n");
  CHECK(slot.printed_by("echo echo hi > s && chmod +x s && ./s") == "hi\n");
  CHECK(slot.printed_by("echo a b | awk '{print $2}' && id -un > /dev/null") == "b\n");
  CHECK(slot.printed_by("set -e; mkdir d x; touch -d @1000 d/f; chmod 741 d/f; ln -s f d/l;"
                        "chmod 750 d; tar cf t d; tar xf t -C x; cp -p x/d/f g; cp -p data.txt h;"
                        "stat -c '%a %Y' g; stat -c %a x/d h") == "741 1000\n750\n555\n");
  CHECK(slot.printed_by_python(R"(
import multiprocessing
for method in 'fork', 'spawn':
    with multiprocessing.get_context(method).Pool(2) as pool:
        print(pool.map(abs, [-1, -2]))
)") == "[1, 2]\n[1, 2]\n");
}

TEST_CASE("calls out of turn are refused") {
  SLOT_UNDER_EACH_SCHEME(slot);
  CHECK_THROWS_AS(slot.sandbox().wait(), Error);
  slot.sandbox().start({"echo", "first"});
  CHECK_THROWS_AS(slot.sandbox().start({"true"}), Error);
  CHECK(slot.sandbox().wait().output == "first\n");
}

}  // namespace p2hp::test

#include <catch2/catch.hpp>

#include "slot.hpp"
#include "tests/fixtures/process.hpp"

namespace p2hp::test {
namespace {

using enum worker::Snapshot::State;

/// "path=content" for each, in order.
std::string contents(const std::vector<worker::TaskFile>& files) {
  std::string text;
  for (const worker::TaskFile& file : files) {
    text += file.path + (file.executable ? "*=" : "=") + read_file(file.content) + " ";
  }
  return text;
}

/// Lets a script wait for the test, by way of the folder that the worker may change.
class Cues {
 public:
  explicit Cues(Slot& slot) : folder_(slot.home() / "cues") {
    fs::create_directory(folder_);
    fs::permissions(folder_, fs::perms(0755));
    slot.options().subtask_files = folder_;
  }

  static std::string await(const std::string& cue) {
    return "until test -e $P2HP_SUBTASK_FILES/" + cue + "; do sleep 0.01; done; ";
  }

  void give(const std::string& cue) const {
    write_file(folder_ / cue, cue);
    fs::permissions(folder_ / cue, fs::perms(0666));
  }

 private:
  fs::path folder_;
};

}  // namespace

TEST_CASE("a task's own inputs lie among the job's, and it can write beside them") {
  SLOT_UNDER_EACH_SCHEME(slot);
  slot.add_input("folder/both", "job\n");
  slot.terms().inputs = {slot.file("folder/a.jpg", "own\n"),
                         slot.file("folder/both", "task\n"),
                         slot.file("x/y/run", "echo ran"),
                         {.path = "empty"}};
  slot.terms().inputs[2].executable = true;
  CHECK(slot.printed_by(
            "cd folder; cat a.jpg both inner.txt > a.png; cat a.png; ../x/y/run; ls ../empty") ==
        "own\ntask\ninner\nran\n");
  CHECK(slot.printed_by("gzip folder/a.jpg && zcat folder/a.jpg.gz") == "own\n");
  CHECK_FALSE(slot.shell("echo more >> folder/a.jpg").failure.empty());
  CHECK_FALSE(slot.shell("echo more >> folder/inner.txt").failure.empty());
  CHECK(slot.printed_by("chmod u+w folder/a.jpg; echo more >> folder/a.jpg").empty());
  CHECK(read_file(slot.terms().inputs[0].content) == "own\n");

  slot.terms().inputs.clear();
  CHECK(slot.printed_by("echo * folder/*; cat folder/both") ==
        "data.txt folder program folder/both folder/inner.txt\njob\n");
}

TEST_CASE("the job's files are real ones, and each task finds them as they came", "[user]") {
  SLOT_UNDER_EACH_SCHEME(slot);
  slot.add_input("folder/deep/more", "inner too\n");
  const std::string look =
      "find . -type f | sort | xargs; grep -r inner . | sort; tar c folder | tar xO "
      "folder/inner.txt";
  for (const char* mess :
       {"true", "chmod u+w folder/inner.txt; echo x > folder/inner.txt",
        "rm -rf folder data.txt; ln -s /usr folder; mkdir data.txt",
        "mv folder/deep folder/new; echo > folder/new/f; chmod 0 folder/new folder"}) {
    CAPTURE(mess);
    CHECK(slot.printed_by(mess).empty());
    CHECK(slot.printed_by(look) ==
          "./data.txt ./folder/deep/more ./folder/inner.txt ./program\n"
          "./folder/deep/more:inner too\n./folder/inner.txt:inner\ninner\n");
  }
  const std::string identity = "stat -c '%i %z' folder/inner.txt";
  const std::string before = slot.printed_by(identity + "; touch new folder/new");
  CHECK(slot.printed_by(identity) == before);
}

TEST_CASE("large files of the job's are mounts or links, and no outputs", "[user]") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const bool mounts = scheme.isolation == worker::Isolation::namespaces;
  slot.add_large_input("large");
  slot.add_large_input("folder/large");
  slot.terms().outputs = {"*"};
  slot.terms().limits.disk_bytes = limits::mebibyte;
  const worker::TaskExit exit =
      slot.shell("find . -type l | sort | xargs; wc -c < large; rm -f large; true");
  CHECK(exit.output == std::string(mounts ? "" : "./folder/large ./large") + "\n68157440\n");
  CHECK(exit.files.empty());

  slot.terms().inputs = {slot.file("large", "own"), slot.file("folder/own", "")};
  CHECK(slot.printed_by("cat large folder/inner.txt; echo folder/*") ==
        "owninner\nfolder/inner.txt folder/large folder/own\n");
  slot.terms().inputs.clear();
  CHECK(slot.printed_by("wc -c < large; echo folder/*") ==
        "68157440\nfolder/inner.txt folder/large\n");
}

TEST_CASE("an input cannot be put outside the task's folder") {
  Slot slot(schemes().front());
  slot.terms().inputs = {slot.file("../escaped", "")};
  CHECK_THROWS_WITH(slot.run({"true"}), Catch::Contains("is no path in a task's folder"));
}

TEST_CASE("a program that keeps running reads files that the worker adds meanwhile") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const Cues cues(slot);
  slot.start("echo up; " + Cues::await("go") +
             "cd $P2HP_SUBTASK_FILES; cat go; echo x >> go || rm go || echo ' kept'");
  REQUIRE(slot.has_printed("up\n"));
  cues.give("go");
  CHECK(slot.sandbox().wait().output == "up\ngo kept\n");
}

TEST_CASE("J4: inputs and outputs keep their odd names") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const std::string name = "-a \"b'\n* \xe6\x97\xa5\xff";
  slot.terms().inputs = {slot.file(name + "/" + name, "odd")};
  slot.terms().outputs = {"out/*"};
  CHECK(contents(slot.run({"cp", "--", name + "/" + name, "out"}).files) ==
        "out/" + name + "=odd ");
}

TEST_CASE("declared outputs are moved out, and nothing else is") {
  SLOT_UNDER_EACH_SCHEME(slot);
  slot.terms().inputs = {slot.file("same.txt", "input"), slot.file("edited.txt", "old")};
  slot.terms().outputs = {"*.txt", "out/deep/a.png", "folder/*", "tree", "none-*", "../up/x*"};
  const worker::TaskExit exit = slot.shell(
      "set -e; printf 1 > one.txt; printf 2 > out/deep/a.png; printf 3 > folder/new; printf 4 > "
      "other;"
      "printf 5 > .hidden.txt; mkdir -p tree/a; printf 6 > tree/a/.b; chmod +x tree/a/.b; ln "
      "one.txt two.txt;"
      "sed -i s/old/new/ edited.txt; ln -s /etc/passwd link.txt; ln -s /usr tree/usr; mkfifo "
      "tree/pipe;"
      "chmod 0 one.txt tree/a tree .");
  CHECK(exit.failure.empty());
  CHECK(contents(exit.files) ==
        "edited.txt=new folder/new=3 one.txt=1 out/deep/a.png=2 tree/a/.b*=6 two.txt=1 ");
  CHECK_FALSE(fs::exists(slot.options().scratch / "up"));

  slot.terms() = {};
  CHECK(slot.printed_by("ls -A | xargs") == "data.txt folder program\n");
  CHECK_FALSE(slot.run({"cat", exit.files.at(0).content}).failure.empty());
}

TEST_CASE("an output that is missing or cannot be taken fails the task, and the next one runs") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const auto failure_of = [&](const std::string& pattern, const std::string& script) {
    slot.terms().outputs = {pattern};
    const worker::TaskExit exit = slot.shell(script);
    CHECK(exit.files.empty());
    return exit.failure;
  };
  const std::string link = "\" is a link or an input, not a new file";
  slot.terms().inputs = {slot.file("own", "")};
  CHECK(failure_of("out", "touch out; exit 1") == "exit status 1");
  CHECK(failure_of("out", "true") == "its declared output \"out\" was not written");
  CHECK(failure_of("out", "mkfifo out") == "its declared output \"out\" is not a regular file");
  CHECK(failure_of("out", "ln -s /etc/passwd out") == "its declared output \"out" + link);
  CHECK(failure_of("data.txt", "true") ==
        "its declared output \"data.txt\" is an input, not a new file");
  CHECK(failure_of("own", "true") == "its declared output \"own\" is an input, not a new file");
  CHECK(failure_of("d/passwd", "rmdir d; ln -s /etc d") ==
        "its declared output \"d/passwd\" was not written");
  CHECK(failure_of("d", "mkdir -p $(yes d | head -150 | tr '\\n' /)") ==
        "its outputs lie more than 100 folders deep; pack them in an archive");
  CHECK(failure_of("d", "p=d/$(seq -s / -f %0200.0f 11); mkdir -p $p; touch $p/f") ==
        "its outputs have a path of more than 2048 bytes; pack them in an archive");
  CHECK(failure_of("d", "mkdir d").empty());
}

TEST_CASE("** finds outputs at any depth") {
  Slot slot(schemes().front());
  slot.terms().outputs = {"a/**/*.o", "**/log"};
  CHECK(contents(slot.shell("mkdir -p a/b/c d/e; touch a/1.o a/b/c/2.o a/b/no d/3.o d/e/log log")
                     .files) == "a/1.o= a/b/c/2.o= d/e/log= log= ");
}

TEST_CASE("a task may have so many outputs and no more") {
  Slot slot(schemes().front());
  slot.terms().outputs = {"*"};
  CHECK(slot.shell("seq 10000 | xargs touch").files.size() == limits::files_per_task);
  CHECK(slot.shell("seq 10001 | xargs touch").failure ==
        "its outputs are more than 10000 files; pack them in an archive");
}

TEST_CASE("a checkpoint is taken when it has changed, and never while it is being written") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const Cues cues(slot);
  const fs::path copies = slot.home() / "copies";
  slot.terms().checkpoints = {"state/*"};
  slot.terms().restored = {slot.file("state/a", "old"), slot.file("state/b", "b")};
  slot.start("cat state/a; " + Cues::await("1") + "{ printf half; printf , >&4; " +
             Cues::await("2") + "printf whole; } 4>&1 > state/a; printf ,; " + Cues::await("3") +
             "cat state/a");
  REQUIRE(slot.has_printed("old"));
  CHECK(slot.sandbox().take_snapshot(copies).state == unchanged);
  cues.give("1");
  REQUIRE(slot.has_printed("old,"));
  CHECK(slot.sandbox().take_snapshot(copies).state == busy);
  cues.give("2");
  REQUIRE(slot.has_printed("old,,"));
  CHECK(contents(slot.sandbox().take_snapshot(copies).files) == "state/a=halfwhole state/b=b ");
  CHECK(slot.sandbox().take_snapshot(copies).state == unchanged);
  cues.give("3");
  const worker::TaskExit exit = slot.sandbox().wait();
  CHECK(exit.output == "old,,halfwhole");
  CHECK(exit.checkpoint.empty());
}

TEST_CASE("snapshots of a task that rewrites its checkpoint all the time are whole") {
  SLOT_UNDER_EACH_SCHEME(slot);
  slot.terms().checkpoints = {"state"};
  slot.start(
      "while :; do { echo begin; seq 20000; echo end; } > state; /bin/true; /bin/true; done");
  int whole = 0;
  REQUIRE(eventually([&] {
    for (const worker::TaskFile& file :
         slot.sandbox().take_snapshot(slot.home() / "copies").files) {
      const std::string content = read_file(file.content);
      CHECK((content.starts_with("begin\n") && content.ends_with("20000\nend\n")));
      ++whole;
    }
    return whole == 10;
  }));
}

TEST_CASE("a checkpoint that is mapped for writing is not taken") {
  SLOT_UNDER_EACH_SCHEME(slot);
  slot.terms().checkpoints = {"state"};
  slot.start(R"(echo half > state; exec /usr/bin/python3 -S -c "
import ctypes, os, time
file = os.open('state', os.O_RDWR)
ctypes.CDLL(None).mmap(None, ctypes.c_size_t(5), 3, 1, file, ctypes.c_long(0))
os.close(file)
print('mapped', flush=True)
time.sleep(600) ")");
  REQUIRE(slot.has_printed("mapped\n"));
  CHECK(slot.sandbox().take_snapshot(slot.home() / "copies").state == busy);
}

TEST_CASE("a task that fails or is ended leaves its last checkpoint, if that is whole") {
  SLOT_UNDER_EACH_SCHEME(slot);
  slot.terms().checkpoints = {"state"};
  const auto left_when_ended = [&](const std::string& script) {
    slot.start(script + "; echo ready; sleep 600");
    REQUIRE(slot.has_printed("ready\n"));
    slot.sandbox().end_task();
    return contents(slot.sandbox().wait().checkpoint);
  };
  CHECK(left_when_ended("printf 1 > state") == "state=1 ");
  CHECK(left_when_ended("exec 5> state; printf 1 >&5").empty());
  CHECK(contents(slot.shell("printf 2 > state; exit 1").checkpoint) == "state=2 ");
  CHECK(slot.shell("exec 5> state; printf 3 >&5; kill -SEGV $$").checkpoint.empty());
}

TEST_CASE("a snapshot may meet the end of its task") {
  SLOT_UNDER_EACH_SCHEME(slot);
  slot.terms().checkpoints = {"state"};
  slot.terms().outputs = {"state"};
  for (int round = 0; round < 20; ++round) {
    slot.start("printf 1 > state; printf 2 >> state");
    std::optional<worker::TaskExit> exit;
    do {
      slot.sandbox().take_snapshot(slot.home() / "copies");
    } while (!(exit = slot.sandbox().wait_for({})));
    REQUIRE(contents(exit->files) == "state=12 ");
  }
}

TEST_CASE("checkpoint files past the limits fail the task") {
  Slot slot(schemes().front());
  slot.terms().checkpoints = {"d"};
  slot.start("mkdir -p $(yes d | head -150 | tr '\\n' /); echo ready; sleep 600");
  REQUIRE(slot.has_printed("ready\n"));
  CHECK(slot.sandbox().take_snapshot(slot.home() / "copies").state == unchanged);
  CHECK_THAT(slot.sandbox().wait().failure,
             Catch::StartsWith("its checkpoint files lie more than"));
}

}  // namespace p2hp::test

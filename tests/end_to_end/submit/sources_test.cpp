#include <fmt/format.h>

#include "submitter.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;

/// As Notepad and PowerShell save it. The text is ASCII.
std::string in_utf16(std::string_view text) {
  std::string wide = "\xff\xfe";
  for (const char letter : text) wide += {letter, '\0'};
  return wide;
}

std::string with_returns(std::string_view text) {
  std::string converted;
  for (const char letter : text) converted += letter == '\n' ? "\r\n" : std::string(1, letter);
  return converted;
}

TEST_CASE_METHOD(Submitter, "flags and a JobFile give the same tasks, for every source") {
  write("in/b.txt", "B\n");
  write("in/a.txt", "A\n");
  write("in/deep/c.txt", "C\n");
  write("in/.hidden/d.txt", "D\n");
  write("in/[x].dat", "X\n");
  write("list", "one\n\n two  words \n \n{stem}\n");
  write("q.fa", "; a comment\n>1\nAC\nGT\n\n>2 x>y\nC\n>3\nG");
  struct Case {
    std::string flags;
    std::string keys;
    std::string script;
    std::string expected;
  };
  const std::string show = R"(echo "$1"; cat "$1")";
  for (const Case& job : std::vector<Case>{
           {"--array 2,7-8", "array = '2,7-8'", "echo $1", "2\n7\n8\n"},
           {"--each 'in/*.txt'", "each = 'in/*.txt'", show, "in/a.txt\nA\nin/b.txt\nB\n"},
           {"--each in/b.txt --each './in/[ab].txt'", "each = ['in/b.txt', './in/[ab].txt']", show,
            "in/a.txt\nA\nin/b.txt\nB\n"},
           {"--each 'in/**/*.txt'", "each = 'in/**/*.txt'", "cat $1", "A\nB\nC\n"},
           {"--each in", "each = 'in/'", R"(cat "$1")", "X\nA\nB\nC\n"},
           {"--each 'in/[x].dat'", "each = 'in/[x].dat'", show, "in/[x].dat\nX\n"},
           {"--each 'in/*/'", "each = 'in/*/'", "find $1", "in/deep\nin/deep/c.txt\n"},
           {"--each in/a.txt --input in", "each = 'in/a.txt'\ninput = 'in'", "cat $1 in/b.txt",
            "A\nB\n"},
           {"--each-line list", "each_line = 'list'", R"(echo "[$1]")",
            "[one]\n[ two  words ]\n[{stem}]\n"},
           {"--split-fasta q.fa:2", "split_fasta = 'q.fa:2'", show,
            "q-1.fa\n>1\nAC\nGT\n>2 x>y\nC\nq-2.fa\n>3\nG\n"},
           {"--sweep z=0.10,x --sweep a=1-2", "sweep = { z = [0.10, 'x'], a = '1-2' }",
            "echo {z}{a}$1", "0.101{}\n0.102{}\nx1{}\nx2{}\n"},
           {"--array 5-6 --sweep n=a,b", "array = '5-6'\nsweep.n = 'a,b'", "echo $1{n}",
            "5a\n5b\n6a\n6b\n"},
           {"--each 'in/?.txt' --sweep n=1,2 --env 'V={stem}{n}' --env P2HP_HOME",
            "each = 'in/?.txt'\nsweep.n = [1, 2]\nenv = ['V={stem}{n}', 'P2HP_HOME']",
            "echo $V$(cat $1)${P2HP_HOME:+!}", "a1A!\na2A!\nb1B!\nb2B!\n"},
       }) {
    CAPTURE(job.flags);
    write("job.toml",
          fmt::format("command = ['sh', '-c', '{}', '_', '{{}}']\n{}", job.script, job.keys));
    CHECK(output_of(fmt::format("p2hp run {} -- sh -c '{}' _ {{}}", job.flags, job.script)) ==
          job.expected);
    // A JobFile's paths start at its own folder.
    CHECK(output_of("cd in/deep; p2hp submit ../../job.toml") == job.expected);
  }
}

TEST_CASE_METHOD(Submitter, "an array keeps its zeros") {
  CHECK(output_of("p2hp run --array 0,08-10,7 -- echo {}") == "0\n08\n09\n10\n7\n");
}

TEST_CASE_METHOD(Submitter, "a file outside the folder keeps only its name, and pipes are read") {
  write("a/same", "first\n");
  write("b/same", "second\n");
  CHECK(output_of("cd a; p2hp run --each ../b/same --each \"$PWD/*\" -- grep -H . {}") ==
        "same:second\nsame:first\n");
  CHECK(output_of("cd a; HOME=$PWD/../b p2hp run --each '~/*' -- cat {}") == "second\n");
  check_error(shell("cd a; p2hp run --each ../b/same --input same -- cat {}"), 2, "both be named");
  CHECK(output_of("seq 3 | p2hp run --each-line - -- echo {}") == "1\n2\n3\n");
  CHECK(output_of("seq 3 > list; { read; p2hp run --each-line - -- echo {}; } < list") == "2\n3\n");
  CHECK(
      output_of("printf '>%s\\nA\\n' {1..10} | p2hp run --split-fasta -:1 -- echo {} | sed 2,9d") ==
      "records-01.fa\nrecords-10.fa\n");
}

TEST_CASE_METHOD(Submitter, "J4: odd names, and long arguments and lines, arrive unchanged") {
  const Words names = {" two  words", "$(x) *[a]\\", "'it\"s", "-n",
                       "line\nbreak", "{stem}",      "数据 é", "\xff\xfe"};
  std::string contents;
  for (const std::string& name : names) {
    write("in/" + name, name);
    contents += name;
  }
  CHECK(output_of("cd in; p2hp run --each '*' -- cat {}") == contents);
  output_of("cd in; p2hp run --each . --output {}.copy --to ../out -- cp {} {}.copy");
  for (const std::string& name : names) CHECK(read("out/" + name + ".copy") == name);

  const std::string longest(131'071, 'y');
  const std::string lines =
      "-n\n'a\" $b\\\n数据\n" + std::string(100'000, 'x') + "\n" + longest + "\n";
  write("list", lines);
  CHECK((output_of("p2hp run --each-line list -- printf '%s\\n' {}") == lines));
  write("job.toml", "command = ['printf', '" + longest + "']");
  CHECK((output_of("p2hp submit job.toml") == longest));
}

TEST_CASE_METHOD(Submitter, "files that were saved on Windows read like clean ones") {
  using Saver = std::function<std::string(const std::string&)>;
  const Saver with_mark = [](const auto& text) {
    return "\xef\xbb\xbf" + with_returns(text + "\n\n");
  };
  const Saver wide = [](const auto& text) { return in_utf16(with_returns(text + "\n")); };
  for (const Saver& save : {Saver(with_returns), with_mark, wide}) {
    write("list", save("a b\nc\n"));
    write("q.fa", save(">1\nAC\n>2\nGT\n"));
    write("job.toml", save(R"([[step]]
each_line = "list"
command = ["sh", "-c", '''
echo "<$0>"
''', "{}"]
[[step]]
split_fasta = "q.fa:1"
command = ["cat", "{}"]
)"));
    CHECK(output_of("p2hp submit job.toml") == "<a b>\n<c>\n>1\nAC\n>2\nGT\n");
  }
}

#ifndef P2HP_SANITIZED  // a sanitizer keeps what is freed
TEST_CASE_METHOD(Submitter, "long lists and large FASTA files take little memory") {
  const auto mebibytes_for = [&](const std::string& flags) {
    return std::stoi(
        output_of("python3 -c 'import os, resource, sys; assert os.system(sys.argv[1]) == 0; "
                  "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)' "
                  "'p2hp run --detach --tag none " +
                  flags + " -- true {} > id'"));
  };
  output_of(
      "seq -f '%090.0f' 1000000 > list; { echo '>one'; tr -d '\\n' < list; echo; echo '>two'; } > "
      "q.fa");
  const int usual = mebibytes_for("--sweep n=1");
  CHECK(mebibytes_for("--each-line list") < usual + 64);
  CHECK(job_record(user, output_of("printf %s $(cat id)")).at("tasks") == "1000000");
  CHECK(mebibytes_for("--split-fasta q.fa:1") < usual + 64);
}
#endif

TEST_CASE_METHOD(Submitter, "a JobFile runs a subtask program") {
  const std::string command = "command = ['" DOUBLING_SUBTASK "']\n";
  write("count.toml", command + "subtasks = 2");
  CHECK(output_of("p2hp submit count.toml") == "0:\n1:\n");
  write("none.toml", command + "subtasks = 0");
  CHECK(output_of("p2hp submit none.toml").empty());
  write("inputs.toml", command + "subtasks = 'inputs.b64'");
  output_of("{ echo YWI=; echo; head -c 20000 /dev/zero | base64 -w0; } > inputs.b64");
  CHECK((output_of("p2hp submit inputs.toml") ==
         "0:abab\n1:\n2:" + std::string(40'000, '\0') + "\n"));
  CHECK_THAT(output_of("p2hp submit inputs.toml --try 2; p2hp submit count.toml --try 1"),
             Contains("3 tasks") && Contains("2 tasks"));
  write("inputs.b64", "YWI=\nnot base64!\n");
  check_error(shell("p2hp submit inputs.toml"), 2, "inputs.b64:2: \"not base64!\" is not base64");
}

TEST_CASE_METHOD(Submitter,
                 "wrong input and what is past the limits is refused before any upload") {
  write("big", random_bytes(100'000, 1));
  write("empty", " \n\n");
  write("long", "a\n" + std::string(131'072, 'x'));
  write("in/sub/a", "ACGT\n");
  const std::string blobs = (user.home() / "datapool/blobs").string();
  const auto stored = [&] { return output_of("find " + blobs + " -type f"); };
  const std::string before = stored();
  for (const auto& [flags, complaint] : std::vector<std::pair<std::string, std::string>>{
           {"--each '*.none'", "--each: no file matches \"*.none\""},
           {"--each 'in/*'", "end it with /"},
           {"--each-line none", "--each-line: cannot open none"},
           {"--each-line in", "in is a folder"},
           {"--each-line empty", "empty has no lines"},
           {"--each-line long", "long:2: the line is longer than the limit of 131071 bytes"},
           {"--each-line big", "this is not text"},
           {"--split-fasta in/sub/a:1", "in/sub/a:1: this is not FASTA"},
           {"--split-fasta empty:1", "has no FASTA records"},
           {"--array 1-2 --each big", "--each and --array both say what the tasks are"},
           {"--array 1-1000000000000 --sweep n=1", "at most 100000000 tasks"},
           {"--sweep a=1-100000 --sweep b=1-100000",
            "--sweep: a job with a list or a sweep has at most"},
           {"--priority -1001", "--priority: \"-1001\" is not a whole number from -1000 to 1000"},
           {"--memory 512", "--memory: \"512\" is not a size"},
           {"--by '2020-01-01 07:00'", "has passed"},
           {"--hard", "--hard means nothing without --by"},
           {"--env P2HP_NEVER_SET", "is not set in this shell"},
           {"--output ../x", "inside the task's folder"},
           {"--output x --to big/out", "is not a folder"},
           {"--software env", "--software: \"env\" is not a folder here"},
           {"--try 0", "--try: "},
       }) {
    check_error(shell("p2hp run --input big " + flags + " -- true {}"), 2, complaint);
  }
  write("job.toml", "[[step]]\ncommand = ['true']\ninput = 'big'\n[[step]]\ncommand = ['./none']");
  check_error(shell("p2hp submit job.toml"), 2, "job.toml:5: \"command\": the command \"./none\"");
  CHECK(report(user, {"jobs"}).empty());
  CHECK(stored() == before);
  output_of("p2hp run --input big -- true");
  CHECK(stored() != before);
}

TEST_CASE_METHOD(Submitter, "a misspelt parameter or a stray space gets a word, and the job runs") {
  const Finished finished = shell("p2hp run --sweep rate=1 -- echo {rtae}");
  CHECK(finished.out == "{rtae}\n");
  CHECK_THAT(finished.err, Contains("did you mean {rate}?"));
  CHECK_THAT(shell("printf 'a\\nb \\n' | p2hp run --each-line - -- true {}").err,
             Contains("standard input:2: the line ends in white space"));
}

}  // namespace
}  // namespace p2hp::test

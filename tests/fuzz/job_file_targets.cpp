// What users write: JobFiles, their values, and the lists that they name.

#include "fdtp/values/limits.hpp"
#include "fdtp/values/quantities.hpp"
#include "monitor/job_file/checking.hpp"
#include "monitor/job_file/due.hpp"
#include "monitor/job_file/fasta.hpp"
#include "monitor/job_file/settings.hpp"
#include "tests/fuzz/catalogue.hpp"
#include "tests/fuzz/promises.hpp"

namespace p2hp::fuzz {
namespace {

using namespace std::string_literals;

monitor::TextReader reader_in_pieces(std::string_view text, std::size_t piece) {
  const auto next_piece = [text, piece](std::span<char> buffer) mutable {
    const std::size_t size = text.copy(buffer.data(), std::min(piece, buffer.size()));
    text.remove_prefix(size);
    return size;
  };
  return {next_piece, "text"};
}

std::optional<std::vector<std::string>> records_in(std::string_view text, std::size_t piece) {
  return attempt([&] {
    std::vector<std::string> records;
    const auto count = read_fasta(reader_in_pieces(text, piece), [&](auto record, auto part) {
      records.resize(record + 1);
      records.back() += part;
    });
    expect(count == records.size(), "every record is given");
    return records;
  });
}

std::optional<std::vector<std::string>> lines_in(std::string_view text, std::size_t piece) {
  monitor::TextReader reader = reader_in_pieces(text, piece);
  return attempt([&] {
    std::vector<std::string> lines;
    while (const auto line = reader.next_line(100)) lines.push_back(*line);
    return lines;
  });
}

void fuzz_array(std::string_view input) {
  for (const auto& part : attempt([&] { return monitor::parse_array(input); }).value_or(Array())) {
    wire::JobSpec spec;
    spec.add_command("true");
    *spec.add_array() = part;
    check_job_spec(spec);
    expect(array_value(spec.array(), part.count() - 1) >= part.first(), "a part ascends");
  }
}

void fuzz_sweep(std::string_view input) {
  const auto sweep = attempt([&] { return monitor::Sweep::parse(input); });
  if (!sweep) return;
  expect(sweep->size() > 0 && sweep->size() <= limits::listed_tasks, "a sweep has values");
  for (const std::uint64_t place : {std::uint64_t(0), sweep->size() / 2, sweep->size() - 1}) {
    expect(sweep->at(place).size() <= sweep->longest(), "no value is longer than the longest");
  }
}

void fuzz_deadline(std::string_view input) {
  const std::chrono::system_clock::time_point now(1'800'000'000s);
  const auto left = attempt([&] { return monitor::time_until(input, now); });
  if (!left) return;
  expect(left->count() > 0 && std::uint64_t(left->count()) <= limits::longest_millis,
         "a deadline is ahead, and within the limit");
}

void fuzz_quantities(std::string_view input) {
  if (const auto size = attempt([&] { return parse_size(input); })) {
    expect(*size > 0 && !size_text(*size).empty(), "a size is not 0");
  }
  if (const auto time = attempt([&] { return parse_duration(input); })) {
    expect(time->count() > 0 && std::uint64_t(time->count()) <= limits::longest_millis &&
               !duration_text(*time).empty(),
           "a time is not 0, and within the limit");
  }
}

void fuzz_checking(std::string_view input) {
  wire::Checking checking;
  if (accepts([&] { monitor::parse_check(input, checking); })) {
    expect(checking.agree() <= limits::copies && checking.most() <= limits::copies &&
               (checking.most() == 0 || checking.most() >= checking.agree()),
           "a check can be met, within the limit");
  }
  attempt([&] { return monitor::split_command(input); });
}

void fuzz_text(std::string_view input) {
  const auto lines = lines_in(input, input.size());
  expect(lines == lines_in(input, 1), "lines do not depend on how the text is cut");
  for (const std::string& line : lines.value_or(std::vector<std::string>())) {
    expect(line.find_first_of("\r\n\0", 0, 3) == line.npos, "a line is one line of text");
  }
}

void fuzz_fasta(std::string_view input) {
  const auto records = records_in(input, input.size());
  expect(records == records_in(input, 1), "records do not depend on how the text is cut");
  for (const std::string& record : records.value_or(std::vector<std::string>())) {
    expect(record.starts_with('>') && record.ends_with('\n') && record.find("\n>") == record.npos &&
               record.find("\n\n") == record.npos,
           "a record is one record, without blank lines");
  }
}

void fuzz_job_file(std::string_view input) {
  const auto job = attempt([&] { return monitor::parse_job_file(input, "job.toml"); });
  if (!job) return;
  expect(!job->steps.empty() && job->steps.size() <= limits::steps, "a job has steps");
  for (std::size_t place = 0; place < job->steps.size(); ++place) {
    wire::JobSpec spec = job->steps[place].spec;
    spec.set_previous(place);
    for (const wire::Feed& feed : spec.feeds()) expect(feed.job() < place, "feeds come first");
    check_job_spec(spec);
    for (const std::string& doubt : monitor::doubts_about(job->steps[place])) {
      expect(printable(doubt) == doubt, "a doubt is safe to show");
    }
  }
}

}  // namespace

std::vector<Target> of_what_users_write() {
  return {
      {"array",
       fuzz_array,
       10'000,
       {{"0", "-", "100", ":", "5", ",", " ", "7"},
        {"-9223372036854775808", "-", "9223372036854775807", ":", "18446744073709551615"}}},
      {"sweep",
       fuzz_sweep,
       10'000,
       {{"rate", "=", "0.1", ",", "01", "-", "12", ":", "5", ",", "a\\,b", ",", " ", "1..3"},
        {"n=", "-9223372036854775808", "-", "9223372036854775807", ":", "18446744073709551615"}}},
      {"deadline",
       fuzz_deadline,
       10'000,
       {{"2027", "-", "03", "-", "28", "T", "02", ":", "30", ":", "59", ".5", "+", "01:00"},
        {"24", ":", "00", " ", "Z"},
        {"1", "h", "30", "m"}}},
      {"text",
       fuzz_text,
       10'000,
       {{"\xef\xbb\xbf", "one", "\r", "\n", "é", "\n", "\r"},
        {"\xff\xfe", "a\0"s, "\r\0"s, "\n\0"s, "\x3d\xd8", "\x01\xde"},
        {"\xfe\xff", "\0a"s, "\0\n"s}}},
      {"fasta",
       fuzz_fasta,
       10'000,
       {{";", "\n", ">", "a>b", "\r\n", "ACGT", "\n", " ", "\n", "\xef\xbb\xbf", ">", "c", "\n",
         "G"}}},
      {"quantities",
       fuzz_quantities,
       5000,
       {{"1", ".", "5", " ", "G", "iB"}, {"1", "h", "30", "m", "250", "ms"}}},
      {"checking",
       fuzz_checking,
       5000,
       {{"2", "/", "3"}, {"trust"}, {"cmp", " ", "'", "a b", "'", " ", "\"", "\\", "\""}}},
  };
}

std::vector<Target> of_job_files() {
  return {
      {"job_file",
       fuzz_job_file,
       50'000,
       {{"command = ['{}', '{n}']\n", "sweep", "=", "{", "'é'", "=", "[", "0.10", ",", "1_0", ",",
         "true", "]", ",", "n = '1-3'", "}\n", "by = 07:00:00\n", "hard = true\n"},
        {"command = ['a']\n", "[[step]]\n", "name = 'a'\n", "output = 'out/'\n", "[[step]]\n",
         "each_from = 'a'\n", "[[step]]\n", "input_from = ['a']\n", "[step.env]\n", "A = -1e3\n"},
        {"command = ['a']\n", "subtasks = 5\n", "may_put = 'a/'\n", "split_fasta = 'q:1'\n",
         "memory = '1G'\n", "checkpoint = './s'\n", "priority = -3\n"},
        {"command", " = ", "[", "\"", "a\\n", "\"", ",", "'", "{}", "'", "]", "\r\n", "retries",
         "=", "2", "\n", "array = '1-9:2'", "#", "é"},
        {"\xef\xbb\xbf", "name", "=", "\"\"\"", "\\\n", "x", "\"\"\"", "\n", "input", "=", "'''",
         "y", "'''"},
        {"[[",   "a",   ".",          "b",   "]]",       "\n", "c",      "=",
         "{",    "d=",  "1979-05-27", "T",   "07:32:00", ".5", "+01:00", ",e=",
         "0x1f", ",f=", "-1e9",       ",g=", "true",     "}"},
        {"command = ['a']\n", "check = '", "2", "/", "3", "'\n", "validator = '", "cmp", " ",
         "\"a b\"", "'\n", "repeatable = true\n"}}},
  };
}

}  // namespace p2hp::fuzz

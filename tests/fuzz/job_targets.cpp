// What invitations, jobs, tasks and results bring from other PCs.

#include <set>

#include "fdtp/identity/signatures.hpp"
#include "fdtp/identity/token.hpp"
#include "fdtp/identity/validity.hpp"
#include "fdtp/identity/warrants.hpp"
#include "fdtp/schema/conversions.hpp"
#include "fdtp/schema/listing.hpp"
#include "fdtp/schema/outputs.hpp"
#include "fdtp/schema/task.hpp"
#include "fdtp/values/pattern.hpp"
#include "tests/fuzz/catalogue.hpp"
#include "tests/fuzz/promises.hpp"

namespace p2hp::fuzz {
namespace {

const Identity& authority() {
  static const Identity identity = make_authority();
  return identity;
}

template <typename Message>
std::optional<Message> parsed(std::string_view input) {
  const google::protobuf::LogSilencer quiet;
  Message message;
  if (!message.ParseFromArray(input.data(), static_cast<int>(input.size()))) return std::nullopt;
  return message;
}

void expect_inside(const fs::path& path) {
  expect(path.is_relative() && !path.empty() && std::ranges::count(path, "..") == 0 &&
             path.native().find('\0') == std::string::npos,
         "a file stays inside its folder");
}

void expect_inside(const Files& files) {
  for (const wire::File& file : files) expect_inside(file.path());
}

wire::JobSpec listed_job() {
  wire::JobSpec spec;
  spec.set_listed(true);
  spec.add_parameters("n");
  spec.add_outputs("out/{stem}.{n}");
  return spec;
}

/// The only job that a target may accept.
const wire::JobSpec& signed_job() {
  static const wire::JobSpec job = [] {
    wire::JobSpec spec;
    spec.add_command("./model");
    wire::File& file = *spec.add_files();
    file.set_path("model");
    *file.mutable_blob() = to_wire(Blob::of("model"));
    sign_job(spec, "ada", issue_identity(authority(), {wire::USER, "ada"}));
    return spec;
  }();
  return job;
}

/// The only warrant that a target may accept.
wire::Attach::Holding warranted_holding() {
  wire::Attach::Holding holding;
  *holding.add_warrants() = make_warrant("secret", "pc", {{3, 5}});
  return holding;
}

void fuzz_token(std::string_view input) {
  const auto token = attempt([&] { return decode_token(input); });
  if (!token) return;
  expect(decode_token(encode_token(*token)).SerializeAsString() == token->SerializeAsString(),
         "a token survives its text");
}

void fuzz_signature(std::string_view input) {
  auto spec = parsed<wire::JobSpec>(input);
  if (!spec || !accepts([&] { verify_job(*spec, "ada", authority().certificate); })) return;
  spec->clear_deadline();
  *spec->mutable_signature() = signed_job().signature();
  expect(spec->SerializeAsString() == signed_job().SerializeAsString(),
         "only what was signed passes");
}

void fuzz_certificate(std::string_view input) {
  attempt([&] { return renewal_is_due(std::string(input), 0); });
  wire::JobSpec spec = signed_job();
  spec.mutable_signature()->set_certificate(std::string(input));
  if (!accepts([&] { verify_job(spec, "ada", authority().certificate); })) return;
  expect(issue_date(std::string(input)) == issue_date(signed_job().signature().certificate()),
         "only the certificate that was issued passes");
}

void fuzz_warrants(std::string_view input) {
  const auto holding = parsed<wire::Attach::Holding>(input);
  if (!holding) return;
  const RangeSet tasks = warranted_tasks(holding->warrants(), "secret", "pc");
  expect(tasks.empty() || tasks == RangeSet{{3, 5}}, "only what was warranted passes");
}

void fuzz_job_spec(std::string_view input) {
  const auto spec = parsed<wire::JobSpec>(input);
  if (!spec || !accepts([&] { check_job_spec(*spec); })) return;
  expect_inside(spec->files());
  for (const wire::SoftwareFolder& folder : spec->software()) expect_inside(folder.files());
  const std::uint64_t tasks = initial_tasks(*spec);
  wire::Task last;
  last.set_index(tasks == 0 ? 0 : tasks - 1);
  expect(!Placeholders(*spec, last).in_words(spec->command()).empty(), "a job has a command");
}

void fuzz_task(std::string_view input) {
  const auto task = parsed<wire::Task>(input);
  if (!task) return;
  if (accepts([&] { check_checkpoint(task->checkpoint()); })) blobs_in(task->checkpoint());
  if (!accepts([&] { check_task(*task); })) return;
  expect_inside(task->files());
  blobs_in(*task);
}

void fuzz_result(std::string_view input) {
  const auto result = parsed<wire::Result>(input);
  if (!result || !accepts([&] { check_result(*result); })) return;
  expect_inside(result->files());
  blobs_in(*result);
  undeclared_output(listed_job(), *result);
}

void fuzz_paths(std::string_view input) {
  accepts([&] { check_data_name(input); });
  wire::JobStatus status;
  status.set_listed(true);
  status.set_tasks(input.size() + 1);
  OutputPaths paths(listed_job(), status);
  std::set<std::string> given;
  TaskIndex task = 0;
  for (const std::string& path : parts_of(input)) {
    Files files;
    wire::File& file = *files.Add();
    file.set_path(path);
    *file.mutable_blob() = to_wire(Blob());
    if (!accepts([&] { check_files(files); })) continue;
    const std::string own = paths.add(task++, path);
    expect_inside(own);
    expect(given.insert(own).second, "no two outputs get one path");
  }
}

void fuzz_placeholders(std::string_view input) {
  std::vector<std::string> parts = parts_of(input);
  parts.resize(3);
  wire::Task task;
  task.set_input(parts[1]);
  task.add_parameters(parts[2]);
  Texts texts;
  texts.Add(std::move(parts[0]));
  texts.Add("{}{n}");
  const Placeholders placeholders(listed_job(), task);
  expect(placeholders.in_words(texts).at(1) == parts[1] + parts[2], "each is replaced once");
  expect(!has_wildcard(placeholders.in_patterns(texts).at(1)), "what is put in is no wildcard");
}

void fuzz_pattern(std::string_view input) {
  const std::string text(input.substr(0, input.find('\0')));
  const std::string plain = as_pattern(text);
  expect(!has_wildcard(plain) && as_path(plain) == text, "a text survives as a pattern");
  expect(matches(plain, text), "a text's pattern matches it");
  const std::vector<std::string> parts = parts_of(text);
  matches(parts.front(), parts.back());
}

}  // namespace

std::vector<Target> of_jobs_and_members() {
  wire::Token token;
  token.add_addresses("pool.test:7427");
  token.set_secret("0123456789abcdef");
  wire::Task task;
  task.set_input("in/{n}*.txt");
  task.add_parameters("[1]");
  wire::File& file = *task.add_files();
  file.set_path("in/a");
  *file.mutable_blob() = to_wire(Blob::of("a"));
  wire::Result result;
  result.set_output("text");
  *result.add_files() = *result.add_puts() = file;
  return {
      {"token",
       fuzz_token,
       5000,
       {{"p2hp1_", "\n", encode_token(token).substr(6), " "}, {"p2hp1_", "="}}},
      {"signature", fuzz_signature, 500, {{signed_job().SerializeAsString(), "\xc8\x01\x01"}}},
      {"certificate",
       fuzz_certificate,
       1000,
       {{signed_job().signature().certificate(), "\n"},
        {"-----BEGIN CERTIFICATE-----\n", "Proc-Type: 4,ENCRYPTED\n", "DEK-Info: AES-128-CBC,",
         std::string(32, '0'), "\n\nAAAA\n", "-----END CERTIFICATE-----\n"}}},
      {"warrants",
       fuzz_warrants,
       2000,
       {{warranted_holding().SerializeAsString(), "\x22\x04\x0a\x02\x08\x01"}}},
      {"job_spec",
       fuzz_job_spec,
       3000,
       {{signed_job().SerializeAsString(), "\x40\x01", "\x52\x03*.o",
         "\x5a\x03"
         "A=1"}}},
      {"task", fuzz_task, 3000, {{task.SerializeAsString(), "\x08\x07"}}},
      {"result", fuzz_result, 3000, {{result.SerializeAsString(), "\x08\x07"}}},
      {"paths",
       fuzz_paths,
       5000,
       {{"a", "/", "b", "\n", "task-0", "/", "a", "\n", "a", "/", "..", "/", "."}}},
      {"placeholders",
       fuzz_placeholders,
       5000,
       {{"out/", "{", "stem", "}", "{}", "{n}", "\n", "./", "a*", ".txt", "\n", "{}"}}},
      {"pattern",
       fuzz_pattern,
       5000,
       {{"out", "/", "*", ".", "[", "a-z", "]", "?", "\\"},
        {"a/", "**", "/", "*", "\n", "a", "/", "b", "/", ".c"}}},
  };
}

}  // namespace p2hp::fuzz

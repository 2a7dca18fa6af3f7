// What a PC shows, and the files that it reads.

#include <fcntl.h>

#include "apps/p2hp/output/harmless.hpp"
#include "datapool/server/backup/backup_folder.hpp"
#include "datapool/server/backup/record_file.hpp"
#include "datapool/server/ledger/components/usage.hpp"
#include "datapool/server/store/format.hpp"
#include "fdtp/identity/machine.hpp"
#include "fdtp/schema/group_settings.hpp"
#include "tests/fuzz/catalogue.hpp"
#include "tests/fuzz/promises.hpp"
#include "tests/unit/fdtp/loopback.hpp"
#include "worker/os/software_places.hpp"
#include "worker/owner/pause.hpp"
#include "worker/owner/preferences.hpp"
#include "worker/shell/spool_file.hpp"
#include "worker/software/relocation.hpp"

namespace p2hp::fuzz {
namespace {

using namespace std::string_literals;
using test::framed;

const fs::path& scratch() {
  static const TemporaryFolder folder;
  return folder.path();
}

fs::path file_with(const fs::path& name, std::string_view content) {
  fs::path path = scratch() / name;
  fs::create_directories(path.parent_path());
  fs::remove(path);
  write_all(open_file(path, O_WRONLY | O_CREAT).get(), content);
  return path;
}

void fuzz_shown_text(std::string_view input) {
  const std::string line = printable(input);
  expect(printable(line) == line, "what is printable stays as it is");
  expect(std::ranges::none_of(line + in_quotes(input),
                              [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }),
         "no control character is shown");
  std::string first(input.substr(0, input.size() / 2));
  const std::string second = cli::take_unfinished_end(first).append(input.substr(input.size() / 2));
  expect(cli::harmless(first) + cli::harmless(second) == cli::harmless(input),
         "what is shown does not depend on how the text is cut");
}

void fuzz_hours(std::string_view input) {
  const auto hours = attempt([&] { return Hours::parse(input); });
  if (!hours) return;
  const Hours again = Hours::parse(hours->text());
  for (WeekTime time{0}; time < 7 * 24h; time += 97min) {
    expect(again.include(time) == hours->include(time), "hours survive their text");
  }
}

void fuzz_group_setting(std::string_view input) {
  const std::size_t sign = std::min(input.find('='), input.size());
  const auto group = attempt([&] {
    wire::GroupSettings changed;
    change_setting(changed, std::string(input.substr(0, sign)),
                   std::string(input.substr(std::min(sign + 1, input.size()))));
    return changed;
  });
  if (!group) return;
  const std::string text = settings_text(*group);
  expect(printable(text) == text, "a setting that is taken is safe to show");
}

void fuzz_day(std::string_view input) {
  const auto day = attempt([&] { return datapool::usage::parse_day(std::string(input)); });
  expect(!day || datapool::usage::day_text(*day) == input, "a day has one spelling");
}

void fuzz_preferences(std::string_view input) {
  const Home home(scratch());
  file_with(worker::preferences_file(home), input);
  const worker::Preferences preferences = worker::read_preferences(home);
  expect(preferences.cpu_percent <= 100, "a share is at most all");
  for (const std::string& problem : preferences.problems) {
    expect(printable(problem) == problem, "a problem is safe to show");
  }
}

void fuzz_pause(std::string_view input) {
  const Home home(scratch());
  file_with(worker::pause_file(home), input);
  expect(worker::read_pause(home) || input.find_first_of("0123456789") != std::string_view::npos,
         "a pause that cannot be understood holds");
}

void fuzz_machine(std::string_view input) {
  const Machine machine = Machine::parse(std::string(input));
  expect(Machine::parse(machine.text()).text() == machine.text(), "marks survive their text");
  expect(machine.resembles(machine), "a PC resembles itself");
  expect(machine.label().find_first_of("/.") == std::string::npos, "a label is a folder's name");
}

void fuzz_relocation(std::string_view input) {
  const std::vector<worker::ShownFolder> folders = {
      {.source = "/cache/1", .place = "/a new place", .original = "/old/env"},
      {.source = "/cache/2", .place = "/b", .original = "/old/env/lib"},
      {.source = "/cache/3", .place = "/c", .original = "/old/two"}};
  const fs::path file = file_with("installed", input);
  const bool changed = worker::relocate_file(file, folders, true);
  const bool is_binary = input.find('\0') != std::string_view::npos;
  expect(changed || read_file(file) == input, "a change is reported");
  expect(!is_binary || fs::file_size(file) == input.size(), "nothing shifts in a program");
  worker::relocated_target(std::string(input), "bin/link", folders[0], folders);

  const fs::path compiled = file_with("compiled.pyc", input);
  worker::redate_compiled_python(compiled, file_with("source.py", "1"));
  expect(fs::file_size(compiled) == input.size(), "compiled Python keeps its size");
}

void fuzz_spool(std::string_view input) {
  const google::protobuf::LogSilencer quiet;
  const fs::path jobs = scratch() / "jobs";
  worker::recover_spool(file_with("spool", std::string(Digest::of(input).bytes()).append(input)),
                        jobs);
  const std::string_view body = input.substr(std::min(input.size(), Digest::size));
  expect(worker::recover_spool(file_with("spool", input), jobs).jobs().empty() ||
             input.starts_with(Digest::of(body).bytes()),
         "a spool without its digest is dropped");
}

void fuzz_record_file(std::string_view input) {
  std::size_t bytes = 0;
  const auto take = [&](std::string_view key, std::string_view value) {
    bytes += 8 + key.size() + value.size();
  };
  if (!accepts([&] { datapool::read_record_file(file_with("records", input), take); })) return;
  expect(bytes == input.size(), "no record is left out");
}

void fuzz_backup_list(std::string_view input) {
  const fs::path folder = scratch() / "backup";
  datapool::claim_format(folder);
  std::string list = std::string(input) + "\n";
  for (const fs::path& file : {folder / datapool::format_marker,
                               file_with(folder / datapool::backup_part::settings, "{}")}) {
    list += Blob::of_file(file).digest.hex() + "  " + file.filename().string() + "\n";
  }
  file_with(folder / "SHA256SUMS", list);
  for (const fs::path& name : datapool::BackupReader(folder).list(datapool::backup_part::blobs)) {
    expect(name.parent_path() == datapool::backup_part::blobs, "a listed file is in its part");
  }
  file_with("store" / fs::path(datapool::format_marker), input);
  accepts([] { datapool::check_format(scratch() / "store"); });
}

}  // namespace

std::vector<Target> of_a_pc() {
  return {
      {"shown_text",
       fuzz_shown_text,
       5000,
       {{"a", "\r", "\n", "\x1b", "[2J", "é", "\xf0\x9f", "\x98\x80", "\xc2\x9b", "\t"}}},
      {"hours",
       fuzz_hours,
       5000,
       {{"mon", "-", "fri", " ", "19", ":", "00", "-", "07:00", ",", " ", "sat-sun"}, {"always"}}},
      {"group_setting",
       fuzz_group_setting,
       2000,
       {{"cores", "=", "2"},
        {"memory=", "4", "G"},
        {"users=", "ann", ",", "bob"},
        {"idle=", "3", "m"}}},
      {"day", fuzz_day, 2000, {{"2027", "-", "01", "-", "31"}}},
      {"preferences",
       fuzz_preferences,
       1000,
       {{"idle ", "10m", "\n", "cpu ", "50", "\n", "memory ", "2G", "\n", "users ", "a,b", "\n",
         "hours 19:00-07:00\n", "battery yes\n", "cores 2\n", "tag gpu\n", "share /opt\n"}}},
      {"pause", fuzz_pause, 500, {{"4000000000", " ", "boot", " ", "12345", "\n"}}},
      {"machine", fuzz_machine, 2000, {{"host", " ", "lab-1", "\n", "card 0a\n", "folder /h\n"}}},
      {"relocation",
       fuzz_relocation,
       1000,
       {{"#!", " ", "/old/env", "/bin/", "python", " -u", "\n", "/old/env/lib", ":", "/old/two"},
        {"\0"s, "/old/env", "/lib", ":", "/old/two", std::string(300, '\0')},
        {"abcd", std::string(8, '\0'), "\1\0\0\0"s, "code"}}},
      {"spool", fuzz_spool, 500, {{"\x0a\x02\x08\x01", "\x0a\x00"s}}},
      {"record_file",
       fuzz_record_file,
       500,
       {{framed("key"), framed("value"), framed("r" + std::string(40, 'd')), framed("")}}},
      {"backup_list",
       fuzz_backup_list,
       300,
       {{std::string(64, '0'), "  ", "blobs", "/", "a", "\n"}}},
  };
}

}  // namespace p2hp::fuzz

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "apps/p2hp/commands/connect.hpp"
#include "apps/p2hp/follow/job_output.hpp"
#include "apps/p2hp/usage.hpp"
#include "datapool/client/job_calls.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"
#include "monitor/job_file.hpp"

namespace p2hp::cli {
namespace {

/// The files that travel with a job. Each keeps its relative path in the task's folder, or, if
/// that would lead out of it, just its name.
class Luggage {
 public:
  explicit Luggage(fs::path base) : base_(std::move(base)) {}

  /// Returns its path in the task's folder.
  std::string add(const std::string& given) {
    if (given.empty()) throw Error(ErrorCode::invalid, "the path of an input is empty");
    const fs::path source = base_ / given;
    const fs::path whole = (fs::absolute(source) / "").lexically_normal().parent_path();
    fs::path place = fs::path(given).lexically_normal();
    if (!place.has_filename()) place = place.parent_path();
    if (place.is_absolute() || (!place.empty() && *place.begin() == "..")) place = whole.filename();
    if (place == ".") place.clear();
    shipment_.add(source, place);
    return place;
  }

  /// Ships the program, unless it is one that each worker should have itself.
  std::string add_program(const std::string& program) {
    if (program.find('/') == std::string::npos || is_system_path(program)) return program;
    const fs::path source = base_ / program;
    if (!fs::is_regular_file(source)) {
      throw Error(ErrorCode::invalid, "the command " + in_quotes(program) + " is not a file here");
    }
    if (::access(source.c_str(), X_OK) != 0) {
      throw Error(ErrorCode::invalid,
                  "the command " + in_quotes(program) + " is not executable; see chmod +x");
    }
    if (names_interpreter_with_return(source)) {
      throw Error(ErrorCode::invalid,
                  "the script " + in_quotes(program) +
                      " has Windows line ends, which Linux cannot run; save it with LF");
    }
    return "./" + add(program);
  }

  const datapool::Shipment& shipment() const { return shipment_; }

 private:
  static bool names_interpreter_with_return(const fs::path& script) {
    std::array<char, 256> buffer{};
    const std::string_view start(buffer.data(),
                                 read_some(open_file(script, O_RDONLY).get(), buffer));
    return start.starts_with("#!") && start.substr(0, start.find('\n')).ends_with('\r');
  }

  static bool is_system_path(const std::string& path) {
    return std::ranges::any_of(std::array{"/bin/", "/sbin/", "/usr/", "/lib/", "/lib64/"},
                               [&](const char* folder) { return path.starts_with(folder); });
  }

  fs::path base_;
  datapool::Shipment shipment_;
};

/// Relative paths in the job start at `base`.
int launch(const monitor::JobFile& job, const fs::path& base, bool detach) {
  wire::JobSpec spec;
  spec.mutable_command()->Add(job.command.begin(), job.command.end());
  *spec.mutable_array() = job.array;
  spec.set_retries(job.retries);
  spec.set_detached(detach);
  spec.set_name(job.name);
  check_job_spec(spec);
  if (job.name.empty())
    spec.set_name(fs::path(job.command[0]).filename().string().substr(0, limits::name_bytes));
  const auto has_placeholder = [](const std::string& word) { return word.find("{}") != word.npos; };
  if (!job.array.empty() && has_placeholder(job.command[0]) &&
      job.command[0].find('/') != std::string::npos) {
    throw Error(ErrorCode::invalid, "{} cannot stand in the path of a command that is shipped");
  }

  Luggage luggage(base);
  spec.set_command(0, luggage.add_program(job.command[0]));
  for (const std::string& input : job.inputs) luggage.add(input);

  datapool::Session session = connect_patiently();
  const wire::JobStatus status =
      datapool::job_calls::submit(session, std::move(spec), luggage.shipment());
  if (!detach) return follow_job(session, status);
  fmt::print("{}\n", status.id());
  return 0;
}

struct RunFlags {
  std::vector<std::string> command;
  std::optional<std::string> array;
  std::vector<std::string> inputs;
  std::optional<unsigned> retries;
  std::string name;
  bool detach = false;
};

int run(const RunFlags& flags) {
  if (flags.command.empty()) {
    throw Error(ErrorCode::invalid,
                "there is no command to run; try: p2hp run --array 1-10 -- echo {}");
  }
  monitor::JobFile job{.name = flags.name, .command = flags.command, .inputs = flags.inputs};
  if (flags.array) job.array = monitor::parse_array(*flags.array);
  job.retries = flags.retries.value_or(job.retries);
  return launch(job, {}, flags.detach);
}

int submit(const std::string& job_file, bool detach) {
  const fs::path base =
      fs::is_regular_file(job_file) ? fs::path(job_file).parent_path() : fs::path();
  return launch(monitor::read_job_file(job_file), base, detach);
}

}  // namespace

void add_submit_commands(Command& p2hp) {
  static RunFlags flags;
  static std::string job_file;
  const char* detach_help = "Print only the job's id, and do not wait";
  p2hp.add("run", "Run a command on the pool, once or for each number of an array",
           "p2hp run --array 1-1000 -- sh -c 'echo $(( $1 * $1 ))' _ {}", [] { return run(flags); })
      .rest(flags.command)
      .option("--array", flags.array, "The numbers that {} stands for: 1-1000, 0-100:5, 1,4,7-9")
      .option("--input", flags.inputs,
              "A file or folder that every task finds in its folder; may be repeated")
      .option("--retries", flags.retries, 0, limits::retries,
              "How often a failed task is tried again (default 2)")
      .option("--name", flags.name, "The job's name in `p2hp jobs`")
      .flag("--detach", flags.detach, detach_help);
  p2hp.add("submit", "Run the job that a JobFile describes", "p2hp submit job.toml",
           [] { return submit(job_file, flags.detach); })
      .option("JOBFILE", job_file, "A TOML file")
      .flag("--detach", flags.detach, detach_help);
}

}  // namespace p2hp::cli

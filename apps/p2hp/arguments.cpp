#include "apps/p2hp/arguments.hpp"

#include <CLI/CLI.hpp>
#include <p2hp/error.hpp>

#include <algorithm>
#include <functional>

#include "apps/p2hp/commands/backup.hpp"
#include "apps/p2hp/commands/commands.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "p2hp " P2HP_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer("Try: p2hp run --array 1-10 -- echo {}\nAll state lives under $P2HP_HOME.");
    add_work_commands();
    add_job_commands();
    add_data_commands();
    add_node_commands();
    add_pool_commands();
    add_backup_commands();
  }

  int run(std::vector<std::string> arguments) {
    // What follows "--" in `run` is the user's command, which no parser may touch.
    const auto dashes = std::ranges::find(arguments, "--");
    if (dashes != arguments.end() && arguments[0] == "run") {
      after_dashes_.emplace(dashes + 1, arguments.end());
      arguments.erase(dashes, arguments.end());
    }
    std::ranges::reverse(arguments);  // as CLI11 wants them
    try {
      app_.parse(std::move(arguments));
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      const auto chosen = app_.get_subcommands();
      const std::string command = chosen.empty() ? "" : chosen[0]->get_name() + " ";
      throw Error(ErrorCode::invalid,
                  printable(error.what()) + "; see `p2hp " + command + "--help`");
    }
    if (action_) return action_();
    std::cerr << app_.help();
    return 2;
  }

 private:
  CLI::App& add(CLI::App& parent, const std::string& name, const std::string& summary,
                const std::string& example, std::function<int()> action) {
    CLI::App& command = *parent.add_subcommand(name, summary);
    command.footer("Example: " + example);
    command.callback([this, action = std::move(action)] { action_ = action; });
    return command;
  }

  void add_json_flag(CLI::App& command) { command.add_flag("--json", json_, "Report as JSON"); }

  void add_detach_flag(CLI::App& command) {
    command.add_flag("--detach", run_.detach, "Print only the job's id, and do not wait");
  }

  void add_work_commands() {
    CLI::App& run =
        add(app_, "run", "Run a command on the pool, once or for each number of an array",
            "p2hp run --array 1-1000 -- sh -c 'echo $(( $1 * $1 ))' _ {}",
            [this] { return cli::run(with_command()); });
    run.prefix_command();
    run.add_option("--array", run_.array,
                   "The numbers that {} stands for: 1-1000, 0-100:5, 1,4,7-9");
    run.add_option("--input", run_.inputs,
                   "A file or folder that every task finds in its folder; may be repeated")
        ->allow_extra_args(false);
    run.add_option("--retries", run_.retries, "How often a failed task is tried again (default 2)")
        ->check(CLI::Range(0U, limits::retries));
    run.add_option("--name", run_.name, "The job's name in `p2hp jobs`");
    add_detach_flag(run);

    CLI::App& submit =
        add(app_, "submit", "Run the job that a JobFile describes", "p2hp submit job.toml",
            [this] { return cli::submit(path_, run_.detach); });
    submit.add_option("JOBFILE", path_, "A TOML file")->required();
    add_detach_flag(submit);
  }

  RunFlags with_command() {
    run_.command = app_.get_subcommand("run")->remaining();
    if (!run_.command.empty() && run_.command[0].starts_with('-')) {
      throw Error(ErrorCode::invalid,
                  "unknown option " + in_quotes(run_.command[0]) + "; see `p2hp run --help`");
    }
    if (after_dashes_ && !run_.command.empty()) {
      throw Error(ErrorCode::invalid,
                  in_quotes(run_.command[0]) +
                      " stands before \"--\" and is no option; see `p2hp run --help`");
    }
    if (after_dashes_) run_.command = *after_dashes_;
    return run_;
  }

  void add_job_commands() {
    const auto about_job = [this](const std::string& name, const std::string& summary,
                                  std::function<int()> action) -> CLI::App& {
      CLI::App& command = add(app_, name, summary, "p2hp " + name + " 7", std::move(action));
      command.add_option("JOB", name_, "The job's id")->required();
      return command;
    };
    add_json_flag(
        add(app_, "jobs", "List your jobs", "p2hp jobs --json", [this] { return jobs(json_); }));
    add_json_flag(
        about_job("wait", "Wait until a job has ended", [this] { return wait(name_, json_); }));
    about_job("get", "Print the output of a job's finished tasks", [this] { return get(name_); });
    add_json_flag(about_job("cancel", "End a job's unfinished tasks",
                            [this] { return cancel(name_, json_); }));
    about_job("rm", "Cancel a job and remove its results", [this] { return remove(name_); });
  }

  void add_data_commands() {
    CLI::App& data = *app_.add_subcommand("data", "Keep files and folders in the Datapool");
    data.footer("Example: p2hp data put results/ run-1");
    data.require_subcommand(1);
    CLI::App& put = add(data, "put", "Store a file or folder under a name",
                        "p2hp data put results/ run-1", [this] { return data_put(path_, name_); });
    put.add_option("PATH", path_, "A file or folder")->required();
    put.add_option("NAME", name_, "It replaces what had this name")->required();
    CLI::App& get =
        add(data, "get", "Fetch what is stored under a name", "p2hp data get run-1 results/",
            [this] { return data_get(name_, path_, force_); });
    get.add_option("NAME", name_)->required();
    get.add_option("PATH", path_, "Where the file or folder goes")->required();
    get.add_flag("--force", force_, "Overwrite files that have other content");
    add_json_flag(
        add(data, "ls", "List your names", "p2hp data ls", [this] { return data_list(json_); }));
    add(data, "rm", "Remove a name", "p2hp data rm run-1", [this] { return data_remove(name_); })
        .add_option("NAME", name_)
        ->required();
  }

  void add_node_flags(CLI::App& command) {
    command.add_option("--listen", node_.listen,
                       "HOST:PORT to listen on; a worker alone only dials out");
    command.add_option("--advertise", node_.advertise, "NAME:PORT by which others reach this node");
    command.add_option("--slots", node_.slots, "Tasks to run at once (default: one for each core)")
        ->check(CLI::Range(0U, limits::slots));
    command.add_option("--name", node_.name, "This node's name (default: the host's)");
    command.add_flag("--detach", node_.detach, "Go on in the background once ready");
  }

  void add_node_commands() {
    CLI::App& up = add(app_, "up", "Start a pool on this PC, or bring this home's node back",
                       "p2hp up --advertise pool.example.org:7427 --detach",
                       [this] { return cli::up(node_); });
    add_node_flags(up);
    up.add_option("--without", node_.without,
                  "Roles to leave to other nodes: monitor,dispatcher, or none");

    CLI::App& join =
        add(app_, "join", "Join a pool in the role that an invitation names",
            "p2hp join p2hp1_... --detach", [this] { return cli::join(name_, node_); });
    join.add_option("TOKEN", name_,
                    "What `p2hp invite` printed, or - to read it from standard input")
        ->required();
    add_node_flags(join);
    join.add_flag("--always", node_.always, "This is a dedicated machine");

    add(app_, "down", "Stop this home's node", "p2hp down", down);

    CLI::App& hidden = add(app_, "private-pool", "", "", [this] { return private_pool(path_); });
    hidden.group("")->add_option("HOME", path_)->required();
  }

  void add_pool_commands() {
    CLI::App& invite =
        add(app_, "invite", "Print an invitation for `p2hp join`",
            "p2hp invite --uses 30 --expires 7d", [this] { return cli::invite(invite_); });
    invite.add_option("--role", invite_.role, "worker (default), user, dispatcher or monitor");
    invite.add_option("--uses", invite_.uses, "How many may join with it (default 1)")
        ->check(CLI::Range(1U, 1'000'000'000U));
    invite.add_option("--expires", invite_.expires,
                      "How long it lasts: 90s, 30m, 24h (default), 7d");
    invite.add_option("--domain", invite_.domain, "The dispatcher that its workers go to");

    add(app_, "revoke", "Shut a member out of the pool", "p2hp revoke pc7",
        [this] { return cli::revoke(name_); })
        .add_option("NAME", name_, "The name that it joined under")
        ->required();

    add_json_flag(add(app_, "workers", "List the pool's workers", "p2hp workers --json",
                      [this] { return workers(json_); }));
  }

  void add_backup_commands() {
    add(app_, "backup", "Copy this server's pool, running or not, with its data and keys",
        "p2hp backup /mnt/usb/pool-monday", [this] { return backup(path_); })
        .add_option("DIR", path_, "A new or empty folder")
        ->required();
    add(app_, "restore", "Make this home the server of the pool in a backup",
        "p2hp restore /mnt/usb/pool-monday", [this] { return restore(path_); })
        .add_option("DIR", path_, "A folder that `p2hp backup` wrote")
        ->required();
  }

  CLI::App app_{"P2HP turns the idle PCs of a lab, an office or a community into one computer.",
                "p2hp"};
  std::function<int()> action_;
  std::optional<std::vector<std::string>> after_dashes_;
  RunFlags run_;
  NodeFlags node_;
  InviteFlags invite_;
  std::string name_;
  std::string path_;
  bool json_ = false;
  bool force_ = false;
};

}  // namespace

int run_command_line(std::vector<std::string> arguments) {
  return CommandLine().run(std::move(arguments));
}

}  // namespace p2hp::cli

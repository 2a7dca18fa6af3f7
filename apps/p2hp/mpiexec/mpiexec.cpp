#include "apps/p2hp/mpiexec/mpiexec.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "apps/p2hp/each/group_run.hpp"
#include "apps/p2hp/follow/wording.hpp"
#include "apps/p2hp/mpiexec/attempt.hpp"
#include "apps/p2hp/mpiexec/placement.hpp"
#include "apps/p2hp/mpiexec/rank_files.hpp"
#include "apps/p2hp/mpiexec/surroundings.hpp"
#include "fdtp/control/workers.pb.h"
#include "fdtp/schema/gangs.hpp"
#include "fdtp/schema/groups.hpp"
#include "fdtp/values/pattern.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

constexpr unsigned usual_restarts = 3;
/// Of each kind, before its start: attempts that lose a rank, and moves to other workers.
constexpr unsigned most_false_starts = 3;
constexpr std::uint64_t largest_writable_file = 64 * limits::mebibyte;
constexpr int spare_relays = 7;
// As a shell's.
constexpr int not_found_status = 127;
constexpr int signal_status_base = 128;

bool is_loss(const wire::Result& failure) {
  return failure.cause() == wire::Result::LOST || failure.cause() == wire::Result::NOT_STARTED;
}

int exit_status_for(const wire::Result& failure) {
  if (failure.cause() == wire::Result::NO_PROGRAM) return not_found_status;
  if (is_signal(failure.signal())) return signal_status_base + int(failure.signal());
  return failure.exit_status() > 0 && failure.exit_status() <= UINT8_MAX ? failure.exit_status()
                                                                         : 1;
}

std::string cut_short_text(std::size_t ranks) {
  if (ranks == 0) return {};
  return fmt::format("{} had not ended and {} killed, so no files come from there",
                     counted(ranks, "other rank"), ranks == 1 ? "was" : "were");
}

/// Has the flags say what goes without saying for other mpiexecs, and returns the files that the
/// arguments name.
std::vector<std::string> add_surroundings(MpiexecFlags& flags, bool runs_here) {
  CommandFlags& command = flags.command;
  if (std::ranges::count(command.words, ":") > 0) {
    throw Error(ErrorCode::invalid,
                "a gang runs one program, so \":\" cannot add another; start a script that picks "
                "one by $P2HP_MPI_RANK");
  }
  if (flags.folder)
    checked(::chdir(flags.folder->c_str()), "cannot enter " + in_quotes(*flags.folder));
  if (!command.words.empty()) command.words[0] = program_as_meant(command.words[0]);
  if (!command.words.empty()) refuse_other_mpi(command.words[0]);
  if (runs_here) {
    std::vector<std::string> own = shell_variables();
    own.resize(std::min(own.size(), limits::entries_per_key - std::min(limits::entries_per_key,
                                                                       command.variables.size())));
    command.variables.insert(command.variables.begin(), own.begin(), own.end());
  }
  std::vector<std::string> named = files_named_in(command.words);
  command.inputs.insert(command.inputs.end(), named.begin(), named.end());
  return named;
}

PackedCommand::Keys keys_of(const MpiexecFlags& flags) {
  PackedCommand::Keys keys = flags.keys;
  for (const auto& [name, value] :
       {std::pair("cores", flags.cores), std::pair("memory", flags.memory),
        std::pair("time", flags.time), std::pair("project", flags.project)}) {
    if (value) keys[name] = {*value};
  }
  if (flags.no_outputs && !keys["output"].empty())
    throw Error(ErrorCode::invalid, "--output and --no-outputs do not go together");
  if (!flags.no_outputs && keys["output"].empty()) keys["output"] = {"*"};
  return keys;
}

/// A gang through all its attempts.
class Launch {
 public:
  Launch(datapool::Session& session, const MpiexecFlags& flags, wire::JobSpec spec,
         const std::vector<std::string>& named_files, InputFeed& input)
      : session_(session), flags_(flags), spec_(std::move(spec)), input_(input) {
    shape_.ranks = flags.ranks.value_or(1);
    shape_.most_per_worker = flags.ranks_per_worker.value_or(limits::ranks);
    shape_.may_share_slots = flags.oversubscribe || session.is_private();
    shape_.terms.set_owner(session.member().name);
    *shape_.terms.mutable_needs() = spec_.needs();
    spec_.mutable_group()->set_kept_millis(orphan_keeping.count());
    if (flags.force || session.is_private()) replaceable_ = {"*"};
    if (!flags.keys.at("output").empty())
      replaceable_.assign(spec_.outputs().begin(), spec_.outputs().end());
    for (const wire::File& file : spec_.files()) {
      if (!std::ranges::binary_search(named_files, file.path())) continue;
      if (file.blob().size() > largest_writable_file) continue;
      spec_.mutable_group()->mutable_gang()->add_writable(file.path());
      replaceable_.push_back(as_pattern(file.path()));
    }
  }

  /// Throws if the pool is too small.
  void choose_seats() { seats_ = place_among_workers(shunned_).seats; }

  /// The first attempt takes the seats that have been chosen.
  int run() {
    // Each stays until the next is submitted, or the Datapool would drop the files that they share.
    std::unique_ptr<Attempt> attempt;
    for (;;) {
      put_seats_in_spec();
      attempt =
          std::make_unique<Attempt>(session_, console_, input_, spec_,
                                    RankPrinter::Options{flags_.label, !session_.is_private()});
      if (const std::optional<int> status = follow(*attempt)) return *status;
    }
  }

 private:
  Placement place_among_workers(const std::set<std::string>& shunned) {
    const WorkerChoice& choice = flags_.workers;
    const bool takes_all = choice.on.empty() && choice.except.empty() && choice.domains.empty();
    auto list = session_.call<wire::WorkerList>(wire::MONITOR, wire::ListWorkers());
    std::vector workers(list.workers().begin(), list.workers().end());
    if (!takes_all) {
      const std::vector<std::string> names = choose_workers(session_, choice);
      std::erase_if(workers, [&](const wire::WorkerStatus& worker) {
        return !std::ranges::binary_search(names, worker.name(), comes_before);
      });
    }
    return place(shape_, workers, shunned);
  }

  void put_seats_in_spec() {
    control::GetDomains request;
    for (const char* field : {"name", "addresses"}) request.add_fields(field);
    const auto list = session_.call<control::DomainList>(request);
    std::map<std::string, wire::Endpoint> others;
    for (const control::Domain& domain : list.domains()) {
      others[domain.name()].set_name(domain.name());
      *others[domain.name()].mutable_addresses() = domain.addresses();
    }
    wire::Gang& gang = *spec_.mutable_group()->mutable_gang();
    gang.set_attempt(restarts_);
    gang.clear_domains();
    gang.clear_relays();
    std::vector<std::string> workers;
    for (const Seat& seat : seats_) {
      if (gang.relays().empty() || gang.relays().rbegin()->name() != seat.domain) {
        (*gang.add_relays() = others[seat.domain]).set_name(seat.domain);
        others.erase(seat.domain);
      }
      gang.add_domains(gang.relays_size() - 1);
      workers.push_back(seat.worker);
    }
    for (int left = spare_relays; left > 0 && !others.empty(); --left)
      *gang.add_relays() = others.extract(others.begin()).mapped();
    pin_to(spec_, workers);
  }

  bool finds_free_workers(const std::set<std::string>& busy) {
    if (moves_ == most_false_starts) return false;
    std::set<std::string> shunned = shunned_;
    shunned.insert(busy.begin(), busy.end());
    try {
      if (!place_among_workers(shunned).is_free) return false;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::failed) throw;
      return false;  // if its own workers are gone, the attempt hears so
    }
    ++moves_;
    shunned_ = std::move(shunned);
    return true;
  }

  /// Returns the exit status, unless it has chosen the seats of another attempt.
  std::optional<int> follow(Attempt& attempt) {
    Attempt::Outcome outcome =
        attempt.follow([this](const auto& busy) { return finds_free_workers(busy); });
    if (Interruption::signal() != 0) return signal_status_base + Interruption::signal();
    if (outcome.stepped_aside) {
      choose_seats();
      return std::nullopt;
    }
    if (outcome.failure && is_loss(*outcome.failure))
      return after_loss(*outcome.failure, obstacle_to_restart(outcome, attempt.printer()));
    if (outcome.failure) tell_of(*outcome.failure, "error", cut_short_text(outcome.cut_short));
    const bool has_files = deliver_rank_files(session_, console_, attempt.id(), spec_,
                                              std::move(outcome.with_files), replaceable_);
    if (outcome.failure) return exit_status_for(*outcome.failure);
    return has_files ? 0 : 1;
  }

  std::optional<int> after_loss(const wire::Result& loss, std::string obstacle) {
    shunned_.insert(seats_[loss.index()].worker);
    try {
      if (obstacle.empty()) {
        std::vector<Seat> seats = place_among_workers(shunned_).seats;
        tell_of(loss, "p2hp", "starting the gang again");
        seats_ = std::move(seats);
        return std::nullopt;
      }
    } catch (const Error& error) {
      obstacle = std::string("the gang cannot start again: ") + error.what();
    }
    tell_of(loss, "error", obstacle);
    return 1;
  }

  /// Counts the restart, if there is none.
  std::string obstacle_to_restart(const Attempt::Outcome& outcome, const RankPrinter& printer) {
    if (!outcome.has_started)
      return false_starts_++ < most_false_starts
                 ? ""
                 : "the gang could not be started; see `p2hp workers`";
    if (!flags_.restarts && printer.has_standard_output())
      return "the gang was ended; with --restarts N it starts again, and repeats its output";
    if (restarts_ == flags_.restarts.value_or(usual_restarts))
      return fmt::format("the gang was ended, after {}; see --restarts",
                         counted(restarts_, "restart"));
    if (!input_.rewind())
      return "the gang was ended, and has read too much input to start again; ship that with "
             "--input";
    ++restarts_;
    return {};
  }

  void tell_of(const wire::Result& failure, const char* prefix, const std::string& sequel) {
    std::string text = fmt::format("{}: rank {} on {}: {}\n", prefix, failure.index(),
                                   seats_[failure.index()].worker, printable(failure.failure()));
    if (!sequel.empty()) text += fmt::format("{}{}\n", error_indent, sequel);
    console_.say(text);
  }

  datapool::Session& session_;
  const MpiexecFlags& flags_;
  wire::JobSpec spec_;
  InputFeed& input_;
  Console console_{session_};
  GangShape shape_;
  std::vector<std::string> replaceable_;
  std::vector<Seat> seats_;
  std::set<std::string> shunned_;
  unsigned restarts_ = 0;
  unsigned false_starts_ = 0;
  unsigned moves_ = 0;
};

}  // namespace

int mpiexec(MpiexecFlags flags) {
  InputFeed input(!flags.no_stdin);
  const Home home = Home::from_environment();  // before --wdir, since its path may be relative
  const bool runs_here = !home.is_set_up();
  const std::vector<std::string> named_files = add_surroundings(flags, runs_here);
  const PackedCommand packed(flags.command, "p2hp-mpiexec -n 4 ./program", keys_of(flags));
  datapool::Session session(home, {});
  Launch launch(session, flags, packed.spec, named_files, input);
  launch.choose_seats();
  packed.upload(session);
  const Interruption interruption;
  return launch.run();
}

}  // namespace p2hp::cli

#include "apps/p2hp/follow/outputs.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "apps/p2hp/follow/wording.hpp"
#include "datapool/client/job_calls.hpp"
#include "fdtp/schema/conversions.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

using Refusal = datapool::Delivery::Refusal;

constexpr std::size_t most_refusals_told = 20;

/// Whether the path is one of them, leads through one, or is the folder of one.
bool clashes(const std::set<std::string>& paths, const std::string& path) {
  if (paths.empty()) return false;
  for (fs::path part = path; !part.empty(); part = part.parent_path()) {
    if (paths.contains(part)) return true;
  }
  const auto within = paths.lower_bound(path + "/");
  return within != paths.end() && within->starts_with(path + "/");
}

}  // namespace

void check_destination(const Destination& destination) {
  if (destination.to.empty()) throw Error(ErrorCode::invalid, "the path of --to is empty");
  const auto refuse = [&](const std::string& why) {
    return Error(ErrorCode::invalid,
                 fmt::format("outputs cannot go to {}: {}; choose another folder with --to",
                             in_quotes(destination.to.string()), why));
  };
  std::error_code counts_as_missing;
  fs::path nearest = fs::absolute(destination.to);
  while (!fs::exists(fs::symlink_status(nearest, counts_as_missing)))
    nearest = nearest.parent_path();
  const std::string name = in_quotes(nearest.lexically_normal().string());
  if (!fs::is_directory(nearest, counts_as_missing)) throw refuse(name + " is not a folder");
  if (::access(nearest.c_str(), W_OK | X_OK) != 0) throw refuse(name + " cannot be written to");
}

std::string get_command(JobId job, const Destination& destination) {
  return fmt::format("p2hp get {}{}", number(job),
                     destination.to == "." ? "" : " --to " + as_word(destination.to));
}

Outputs::Step& Outputs::step_for(wire::JobStatus status, std::size_t step_number) {
  if (const auto known = steps_.find(step_number); known != steps_.end()) return known->second;
  const wire::JobSpec spec = datapool::job_calls::spec(session_, JobId{status.id()});
  // Paths must not depend on how far the job had been filled when they were first needed.
  if (status.state() == wire::JobStatus::OPEN)
    status.set_tasks(std::max<std::uint64_t>(status.tasks(), 2));
  return steps_.emplace(step_number, Step{spec, {spec, std::move(status)}}).first->second;
}

std::string Outputs::path_for(TaskIndex index, const std::string& path, std::size_t step_number) {
  Step& step = steps_.at(step_number);
  if (const auto kept = step.vacated.extract({index, path})) return kept.mapped();
  std::string place = step.paths.add(index, path);
  const auto is_taken_by = [&](const auto& other) {
    return other.first != step_number && clashes(other.second.taken, place);
  };
  for (std::string folder = fmt::format("step-{}", step_number);
       std::ranges::any_of(steps_, is_taken_by); folder += '_') {
    place = step.paths.add(index, fmt::format("{}/{}", folder, path));
  }
  if (place != path && !std::exchange(told_of_folders_, true)) {
    console_.say(fmt::format("p2hp: outputs of the same name get a folder each, such as {}\n",
                             in_quotes((destination_.to / place).lexically_normal().string())));
  }
  return place;
}

void Outputs::place(const wire::JobStatus& step, std::size_t step_number,
                    const std::vector<wire::Result>& results) {
  using datapool::Overwrite;
  datapool::Delivery delivery(destination_.to, destination_.force ? Overwrite::yes : Overwrite::no,
                              session_, JobId{step.id()});
  Step* own = nullptr;
  std::vector<Placed*> added;
  for (const wire::Result& result : results) {
    if (result.files().empty() || !result.failure().empty()) continue;
    if (own == nullptr) own = &step_for(step, step_number);
    const std::optional<std::string> stranger = undeclared_output(own->spec, result);
    Files files = result.files();
    files_ += files.size();
    for (wire::File& file : files) {
      Placed placed{file.path(), path_for(result.index(), file.path(), step_number),
                    from_wire(file.blob())};
      file.set_path(placed.path);
      if (step.next() != 0) own->taken.insert(file.path());
      if (stranger) {
        refuse({file.path(),
                "comes from a task that returned the undeclared " + in_quotes(*stranger)});
      } else {
        added.push_back(&own->placed.emplace(result.index(), std::move(placed))->second);
      }
    }
    if (!stranger) delivery.add(files);
  }
  for (Refusal& refusal : delivery.place()) refuse(std::move(refusal));
  for (Placed* file : added) file->written = delivery.has_written(file->path);
}

RangeSet Outputs::withdraw(std::size_t step_number, const RangeSet& tasks) {
  RangeSet staying;
  const auto step = steps_.find(step_number);
  if (step == steps_.end()) return staying;
  tasks.for_each([&](TaskIndex task) {
    while (const auto entry = step->second.placed.extract(task)) {
      const Placed& file = entry.mapped();
      step->second.vacated[{task, file.name}] = file.path;
      if (remove(file)) {
        --files_;
      } else {
        staying.add(task);
      }
    }
  });
  return staying;
}

bool Outputs::remove(const Placed& file) const {
  using datapool::Occupant;
  const fs::path path = destination_.to / file.path;
  try {
    return file.written && !fs::is_symlink(path) &&
           datapool::occupant_of(path, file.blob, false) == Occupant::the_file && fs::remove(path);
  } catch (const std::runtime_error&) {
    return false;
  }
}

void Outputs::refuse(Refusal refusal) {
  if (refusals_.size() < most_refusals_told) {
    console_.say(fmt::format(
        "error: {} {}\n", in_quotes((destination_.to / refusal.path).lexically_normal().string()),
        refusal.why));
  }
  refusals_.push_back(std::move(refusal));
}

void Outputs::conclude(JobId job) {
  if (refusals_.empty()) return;
  std::string text = fmt::format("error: {} of {} not delivered, but kept in the pool\n",
                                 refusals_.size(), counted(files_, "output"));
  text += fmt::format("{}`{}` delivers to another folder", error_indent, get_command(job, {"DIR"}));
  if (std::ranges::any_of(refusals_, &Refusal::overwriting_helps)) {
    text +=
        fmt::format(", and `{} --force` overwrites what is there", get_command(job, destination_));
  }
  console_.say(text + "\n");
}

}  // namespace p2hp::cli

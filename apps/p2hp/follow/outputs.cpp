#include "apps/p2hp/follow/outputs.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "apps/p2hp/follow/wording.hpp"
#include "datapool/client/job_calls.hpp"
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

void Outputs::begin_step(wire::JobStatus step) {
  step_ = JobId{step.id()};
  spec_ = datapool::job_calls::spec(session_, step_);
  // Paths must not depend on how far the job had been filled when they were first needed.
  if (step.state() == wire::JobStatus::OPEN)
    step.set_tasks(std::max<std::uint64_t>(step.tasks(), 2));
  paths_.emplace(spec_, std::move(step));
  earlier_paths_.merge(own_paths_);
}

std::string Outputs::path_for(TaskIndex index, const std::string& path, std::size_t step_number) {
  std::string place = paths_->add(index, path);
  for (std::string folder = fmt::format("step-{}", step_number); clashes(earlier_paths_, place);
       folder += '_') {
    place = paths_->add(index, fmt::format("{}/{}", folder, path));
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
  for (const wire::Result& result : results) {
    if (result.files().empty() || !result.failure().empty()) continue;
    if (step_ != JobId{step.id()}) begin_step(step);
    Files files = result.files();
    files_ += files.size();
    for (wire::File& file : files) {
      file.set_path(path_for(result.index(), file.path(), step_number));
      if (step.next() != 0) own_paths_.insert(file.path());
    }
    if (const std::optional<std::string> stranger = undeclared_output(spec_, result)) {
      const std::string why =
          "comes from a task that returned the undeclared " + in_quotes(*stranger);
      for (const wire::File& file : files) refuse({file.path(), why});
    } else {
      delivery.add(files);
    }
  }
  for (Refusal& refusal : delivery.place()) refuse(std::move(refusal));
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

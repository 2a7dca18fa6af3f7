#include "worker/shell/subtask_attempt.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "fdtp/schema/conversions.hpp"
#include "fdtp/values/quantities.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::worker {
namespace {

using Refusal = SubtaskAttempt::Refusal;

void refuse_unless(const std::function<void()>& check) {
  try {
    check();
  } catch (const Error& error) {
    throw Refusal{error.code(), error.what()};
  }
}

void check_allowed(const Texts& names, const std::string& name, const char* verb) {
  refuse_unless([&] { check_data_name(name); });
  if (allows(names, name)) return;
  throw Refusal{ErrorCode::denied,
                fmt::format("this job may not {0} {1}; add the name to JobOptions::may_{0}", verb,
                            in_quotes(name))};
}

bool lists(const Files& files, const std::string& name) {
  const std::string folder = name + "/";
  return std::ranges::any_of(files, [&](const wire::File& file) {
    return file.path() == name || file.path().starts_with(folder);
  });
}

}  // namespace

SubtaskAttempt::SubtaskAttempt(JobFolder& folder, const fs::path& handed, const wire::JobSpec& spec,
                               const wire::Task& task)
    : folder_(folder),
      spec_(spec),
      task_(task),
      own_name_(std::to_string(task.index())),
      own_folder_(handed / own_name_) {}

SubtaskAttempt::~SubtaskAttempt() {
  std::vector<Blob> blobs;
  if (checkpoint_) blobs.push_back(*checkpoint_);
  for (const Named* named : {&puts_, &files_}) {
    for (const auto& [name, file] : *named) blobs.push_back(from_wire(file.blob()));
  }
  folder_.release(blobs);
  drop_parts();
  std::error_code goes_with_the_job;
  if (has_handed_out_) fs::remove_all(own_folder_, goes_with_the_job);
}

void SubtaskAttempt::add_part(std::string_view bytes) {
  if (!value_) {
    value_path_ = folder_.draft();
    value_ = open_file(value_path_, O_WRONLY | O_CREAT | O_TRUNC);
    ::fchmod(value_.get(), 0755);  // as in the cache
    hasher_.emplace();
    value_size_ = 0;
  }
  if ((value_size_ += bytes.size()) > limits::subtask_value) {
    throw Error(ErrorCode::protocol, "it sent a value longer than the limit of 1 GiB");
  }
  write_all(value_.get(), bytes);
  hasher_->add(bytes);
}

void SubtaskAttempt::drop_parts() {
  std::error_code goes_with_the_job;
  if (value_) fs::remove(value_path_, goes_with_the_job);
  value_.close();
}

Blob SubtaskAttempt::take_value(std::string_view last_part) {
  add_part(last_part);
  value_.close();
  const Blob blob{hasher_->finish(), value_size_};
  folder_.keep(value_path_, blob);
  return blob;
}

void SubtaskAttempt::add_named(Named& named, const std::string& name, bool executable) {
  const auto earlier = named.find(name);
  if (earlier == named.end() && puts_.size() + files_.size() >= limits::files_per_task) {
    throw Refusal{ErrorCode::invalid,
                  fmt::format("a subtask has at most {} puts and output files; pack them together",
                              limits::files_per_task)};
  }
  const std::uint64_t bytes = named_bytes_ + (value_ ? value_size_ : 0) -
                              (earlier == named.end() ? 0 : earlier->second.blob().size());
  if (const std::uint64_t most = spec_.needs().disk_bytes(); most != 0 && bytes > most) {
    throw Refusal{ErrorCode::invalid,
                  fmt::format("its puts and output files take more than the job's {} of disk",
                              size_text(most))};
  }
  const Blob blob = take_value();
  if (earlier != named.end()) folder_.release(std::array{from_wire(earlier->second.blob())});
  named[name] = file_entry(name, blob, executable);
  named_bytes_ = bytes;
}

void SubtaskAttempt::put(const std::string& name) {
  check_allowed(spec_.may_put(), name, "put");
  add_named(puts_, name, false);
}

void SubtaskAttempt::add_output_file(const std::string& name, bool executable) {
  Files alone;
  *alone.Add() = file_entry(name, {});
  refuse_unless([&] { check_files(alone); });
  add_named(files_, name, executable);
}

/// What the program is told for a path in the attempt's own folder.
std::string SubtaskAttempt::hand_out(const std::string& name) {
  if (!std::exchange(has_handed_out_, true)) make_readable_folder(own_folder_);
  return own_name_ + "/" + name;
}

std::string SubtaskAttempt::input_file(const std::string& name) {
  if (!lists(task_.files(), name)) {
    if (lists(spec_.files(), name)) return {};
    throw Refusal{ErrorCode::not_found,
                  "neither the subtask nor its job has an input file " + in_quotes(name)};
  }
  std::string handed = hand_out("files/" + name);
  if (std::exchange(has_files_laid_out_, true)) return handed;
  for (const WantedFile& file : make_folders_of(task_.files(), own_folder_ / "files")) {
    link_or_copy(folder_.path_of(file.blob), file.link);
  }
  return handed;
}

std::string SubtaskAttempt::got() {
  return hand_out("got");
}

bool SubtaskAttempt::get_own(const std::string& name) {
  const auto own = puts_.find(name);
  if (own == puts_.end()) {
    check_allowed(spec_.may_get(), name, "get");
    return false;
  }
  link_or_copy(folder_.path_of(from_wire(own->second.blob())), own_folder_.parent_path() / got());
  return true;
}

std::string SubtaskAttempt::resumed() {
  const Files& files = task_.checkpoint().files();
  if (!is_single_file(files)) return {};
  std::string handed = hand_out("resumed");
  link_or_copy(folder_.path_of(from_wire(files[0].blob())), own_folder_ / "resumed");
  return handed;
}

void SubtaskAttempt::set_checkpoint(std::string_view last_part) {
  if (checkpoint_) folder_.release(std::array{*std::exchange(checkpoint_, {})});
  short_checkpoint_.reset();
  if (value_) {
    checkpoint_ = take_value(last_part);
  } else {
    short_checkpoint_ = last_part;
  }
}

void SubtaskAttempt::take_news(Progress& progress) {
  progress.fraction = std::exchange(fraction_, {});
  if (short_checkpoint_) {
    const fs::path file = folder_.draft();  // the parts of another value may be on their way
    write_all(open_file(file, O_WRONLY | O_CREAT).get(), *std::exchange(short_checkpoint_, {}));
    checkpoint_ = folder_.keep(file);
  }
  if (!checkpoint_) return;
  wire::Checkpoint& checkpoint = progress.checkpoints.emplace_back();
  checkpoint.set_index(task_.index());
  *checkpoint.add_files() = file_entry("", *std::exchange(checkpoint_, {}));
}

void SubtaskAttempt::take_outputs(std::string_view last_part, wire::Result& result) {
  if (value_ || last_part.size() > limits::inline_value) {
    *result.mutable_large_output() = to_wire(take_value(last_part));
  } else {
    result.set_output(last_part.data(), last_part.size());
  }
  for (auto& [name, file] : std::exchange(puts_, {})) *result.add_puts() = std::move(file);
  for (auto& [name, file] : std::exchange(files_, {})) *result.add_files() = std::move(file);
  folder_.add_to_cache(result.puts());
  folder_.add_to_cache(result.files());
}

}  // namespace p2hp::worker

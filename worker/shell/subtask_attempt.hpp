#pragma once

#include <map>
#include <optional>

#include "fdtp/slot/protocol.hpp"
#include "worker/shell/task_setup.hpp"

namespace p2hp::worker {

/// What one attempt at a subtask has been handed and has sent, beyond a short input and output.
/// Long values go straight to the disk. The destructor drops all that has not been taken.
class SubtaskAttempt {
 public:
  /// `handed` is the folder that the program can read; names that calls return lie within it.
  SubtaskAttempt(JobFolder& folder, const fs::path& handed, const wire::JobSpec& spec,
                 const wire::Task& task);
  SubtaskAttempt(const SubtaskAttempt&) = delete;
  ~SubtaskAttempt();

  /// The parts make up the next value that one of the calls below takes.
  void add_part(std::string_view bytes);
  void drop_parts();

  /// These throw `Refusal` for what the subtask may not do.
  struct Refusal {
    ErrorCode code;
    std::string why;
  };
  void put(const std::string& name);
  void add_output_file(const std::string& name, bool executable);
  /// Empty if it is one of the job's.
  std::string input_file(const std::string& name);
  /// Returns false if the name must be read from the Datapool, and its content put at `got()`.
  bool get_own(const std::string& name);
  std::string got();
  /// Empty if there is no checkpoint.
  std::string resumed();

  void set_checkpoint(std::string_view last_part);
  void set_fraction(float fraction) { fraction_ = fraction; }
  bool has_news() const { return fraction_ || short_checkpoint_ || checkpoint_; }
  void take_news(Progress& progress);

  /// Of an attempt that has succeeded.
  void take_outputs(std::string_view last_part, wire::Result& result);

 private:
  using Named = std::map<std::string, wire::File>;

  Blob take_value(std::string_view last_part = {});
  void add_named(Named& named, const std::string& name, bool executable);
  std::string hand_out(const std::string& name);

  JobFolder& folder_;
  const wire::JobSpec& spec_;
  const wire::Task& task_;
  std::string own_name_;
  fs::path own_folder_;
  bool has_handed_out_ = false;
  bool has_files_laid_out_ = false;

  fs::path value_path_;
  Descriptor value_;
  std::uint64_t value_size_ = 0;
  std::optional<Hasher> hasher_;

  Named puts_;
  Named files_;
  std::uint64_t named_bytes_ = 0;
  std::optional<float> fraction_;
  std::optional<std::string> short_checkpoint_;  // these may come thousands of times a second
  std::optional<Blob> checkpoint_;
};

}  // namespace p2hp::worker

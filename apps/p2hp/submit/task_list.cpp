#include "apps/p2hp/submit/task_list.hpp"

#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/util/delimited_message_util.h>

#include <fstream>
#include <list>
#include <random>

#include "datapool/client/task_sender.hpp"
#include "fdtp/schema/conversions.hpp"
#include "fdtp/schema/task.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"
#include "monitor/job_file/spelling.hpp"

namespace p2hp::cli {
namespace {

using monitor::invalid;

constexpr const char* spool_name = "tasks";

/// Uploads items' files in batches, and writes each item to the spool as a task.
class Uploader : public Source::Sink {
 public:
  Uploader(datapool::Session& session, const datapool::Shipment& shared, const fs::path& folder)
      : session_(session), shared_(shared), folder_(folder), spool_(folder / spool_name) {}

  fs::path new_file() override {
    return made_.emplace_back(folder_ / std::to_string(made_.size()));
  }

  void add(Item item) override {
    wire::Task task;
    add_files(item, task);
    if (item.input.size() <= limits::inline_value) {
      task.set_input(std::move(item.input));
    } else {
      const std::string_view input = long_inputs_.emplace_back(std::move(item.input));
      queue({Blob::of(input), input});
      *task.mutable_large_input() = to_wire(batch_.back().blob);
    }
    google::protobuf::util::SerializeDelimitedToOstream(task, &spool_);
    const std::uint64_t most_bytes = (long_inputs_.empty() ? 64 : 16) * limits::mebibyte;
    if (batch_.size() >= limits::files_per_transfer || batch_bytes_ >= most_bytes) flush();
  }

  void finish() {
    flush();
    spool_.close();
    if (!spool_) throw os_error("cannot write the list of tasks in " + folder_.string());
  }

 private:
  void add_files(const Item& item, wire::Task& task) {
    if (item.files.files().empty()) return;
    monitor::blaming(in_quotes(item.input), [&] { check_task_files(item.files.files()); });
    for (const wire::File& file : item.files.files()) {
      const wire::File* same = shared_.find(file.path());
      if (same == nullptr) {
        *task.add_files() = file;
      } else if (same->blob().digest() != file.blob().digest()) {
        throw invalid("a task's own file and an input would both be named {}",
                      in_quotes(file.path()));
      }
    }
    if (task.files().empty()) return;
    for (const transfer::Outgoing& content : item.files.outgoing()) queue(content);
  }

  void queue(const transfer::Outgoing& content) {
    batch_bytes_ += content.blob.size;
    batch_.push_back(content);
  }

  void flush() {
    std::ranges::sort(batch_, {}, &transfer::Outgoing::blob);
    const auto repeats = std::ranges::unique(batch_, {}, &transfer::Outgoing::blob);
    batch_.erase(repeats.begin(), repeats.end());
    if (!batch_.empty()) session_.put_files(batch_);
    for (const fs::path& file : made_) fs::remove(file);
    batch_.clear();
    batch_bytes_ = 0;
    made_.clear();
    long_inputs_.clear();
  }

  datapool::Session& session_;
  const datapool::Shipment& shared_;
  fs::path folder_;
  std::ofstream spool_;
  std::vector<transfer::Outgoing> batch_;
  std::uint64_t batch_bytes_ = 0;
  std::vector<fs::path> made_;
  std::list<std::string> long_inputs_;
};

}  // namespace

TaskList::TaskList(const monitor::Step& step, const fs::path& base)
    : source_(open_source(step, base)), sweeps_(step.sweeps) {
  const auto check_size = [&] {
    if (!step.spec.listed() ||
        (source_->size() <= limits::listed_tasks && size() <= limits::listed_tasks))
      return;
    throw invalid("a job with a list or a sweep has at most {} tasks; split it into several",
                  limits::listed_tasks);
  };
  check_size();
  for (const monitor::Sweep& sweep : sweeps_) {
    combinations_ *= sweep.size();
    monitor::blaming(step.origins.at("sweep"), check_size);
  }
  chosen_.add(Range{0, size()});
}

void TaskList::choose_sample(std::uint64_t count) {
  if (count >= size()) return;
  // A fixed stride could fall in step with a sweep, and meet only one of its values.
  std::mt19937_64 random(size());
  chosen_ = {};
  for (std::uint64_t part = 0; part < count; ++part) {
    const std::uint64_t first = size() * part / count;
    chosen_.add(first + random() % (size() * (part + 1) / count - first));
  }
}

void TaskList::upload(datapool::Session& session, const datapool::Shipment& shared) {
  RangeSet items;
  for (const Range& range : chosen_.ranges()) {
    items.add(Range{range.first / combinations_, (range.end - 1) / combinations_ + 1});
  }
  folder_ = std::make_unique<TemporaryFolder>(session.scratch());
  Uploader uploader(session, shared, folder_->path());
  source_->read(items, uploader);
  uploader.finish();
}

void TaskList::send(datapool::Session& session, JobId job) const {
  datapool::TaskSender sender(session, job, 0, false);
  std::ifstream file(*folder_ / spool_name);
  google::protobuf::io::IstreamInputStream spool(&file);
  wire::Task task;
  std::optional<std::uint64_t> item;
  chosen_.for_each([&](TaskIndex place) {
    if (std::exchange(item, place / combinations_) != place / combinations_) {
      task.Clear();
      if (!google::protobuf::util::ParseDelimitedFromZeroCopyStream(&task, &spool, nullptr)) {
        throw Error(ErrorCode::failed,
                    "cannot read the list of tasks in " + folder_->path().string());
      }
    }
    set_parameters(task, place % combinations_);
    sender.add(task);
  });
  sender.close();
}

void TaskList::set_parameters(wire::Task& task, std::uint64_t combination) const {
  task.clear_parameters();
  std::uint64_t stride = combinations_;
  for (const monitor::Sweep& sweep : sweeps_) {
    stride /= sweep.size();
    task.add_parameters(sweep.at(combination / stride % sweep.size()));
  }
}

}  // namespace p2hp::cli

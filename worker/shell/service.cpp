#include "worker/shell/service.hpp"

#include <deque>

#include "fdtp/messages/shell.hpp"
#include "worker/shell/heartbeat.hpp"
#include "worker/shell/slot.hpp"

namespace p2hp::worker {
namespace {

/// So that one large file does not hold up every other job's.
constexpr std::size_t transfer_threads = 3;

struct Shelter {
  Isolation isolation = Isolation::namespaces;
  std::string trouble{};

  std::string name() const {
    if (!trouble.empty()) return "none: " + trouble;
    return isolation == Isolation::namespaces ? "namespaces" : "landlock";
  }
};

Shelter find_shelter(const fs::path& folder) {
  make_private_folder(folder);
  try {
    return {probe_isolation(folder / "probe")};
  } catch (const Error& error) {
    return {.trouble = error.what()};
  }
}

/// A spool that cannot be read costs only the time to run its tasks again.
Spool read_spool(const fs::path& path) {
  Spool spool;
  if (!fs::exists(path)) return spool;
  const std::string bytes = read_file(path);
  const std::string body = bytes.substr(std::min(bytes.size(), Digest::size));
  if (!bytes.starts_with(Digest::of(body).bytes()) || !spool.ParseFromString(body)) spool.Clear();
  return spool;
}

void write_spool(const fs::path& path, const Spool& spool) {
  if (spool.jobs().empty()) {
    fs::remove(path);
    return;
  }
  const std::string body = spool.SerializeAsString();
  write_file_durably(path, std::string(Digest::of(body).bytes()) + body);
}

Spool recover(const fs::path& spool_path, const fs::path& jobs) {
  Spool spool = read_spool(spool_path);
  std::set<fs::path> kept;
  for (const Spool::Job& job : spool.jobs())
    kept.insert(jobs / JobFolder::name_for(Stay{job.stay()}));
  make_private_folder(jobs);
  for (const fs::directory_entry& entry : fs::directory_iterator(jobs)) {
    if (!kept.contains(entry.path())) fs::remove_all(entry);
  }
  return spool;
}

Options with_slots(Options options, bool any) {
  if (!any) options.slots = 0;
  return options;
}

}  // namespace

class Service::ThisPc : public Pc {
 public:
  ThisPc(Network& network, const fs::path& folder, const Options& options)
      : loop_(network.loop()),
        folder_(folder),
        shelter_(find_shelter(folder)),
        equipment_(probe_equipment()),
        cache_(folder / "cache"),
        core_(*this, with_slots(options, shelter_.trouble.empty()),
              recover(spool_path(), folder / "jobs"), random_seed()),
        shell_(network, wire::WORKER, false, core_) {
    for (std::size_t thread = 0; thread < transfer_threads; ++thread) {
      datapool_.emplace_back(network.tls(), wire::WORKER, network.pool(), stop_.get_token());
    }
    if (!shelter_.trouble.empty()) shell_.note("takes no work: " + shelter_.trouble);
    slots_.resize(options.slots);
  }

  ~ThisPc() override {
    stop_.request_stop();
    slots_.clear();
    chores_.reset();
    noting_failure([&] { write_spool(spool_path(), core_.spool()); });
  }

  bool is_ready() const { return core_.is_ready(); }
  const std::string& trouble() const { return shelter_.trouble; }

  wire::WorkerHeartbeat describe() override {
    return describe_pc(equipment_, probe_headroom(folder_), shelter_.name());
  }

  void fetch(Stay stay, Description job, std::vector<TaskBlob> inputs) override {
    transfer(stay, &Worker::on_fetched,
             [this, job, inputs](JobFolder& folder, datapool::FileClient& datapool) {
               folder.fill(*job, inputs, cache_, datapool);
               cache_.trim();
             });
  }

  void upload(Stay stay, Description job, std::vector<TaskBlob> outputs) override {
    transfer(stay, &Worker::on_uploaded,
             [job, outputs](JobFolder& folder, datapool::FileClient& datapool) {
               std::vector<transfer::Outgoing> files;
               files.reserve(outputs.size());
               for (const auto& [index, blob] : outputs)
                 files.push_back({blob, folder.output_of(index)});
               datapool.put({job->job(), job->ticket()}, files);
             });
  }

  void run(std::size_t slot, Stay stay, Description job, std::vector<wire::Task> tasks) override {
    if (!slots_[slot]) slots_[slot] = make_slot(slot);
    slots_[slot]->run(folder_of(stay), std::move(job), std::move(tasks));
  }

  void discard(Stay stay, RangeSet outputs) override {
    chore([folder = folder_of(stay), outputs] {
      outputs.for_each([&](TaskIndex index) { fs::remove(folder->output_of(index)); });
    });
  }

  void end(Stay stay) override {
    folder_of(stay)->end();
    for (const auto& slot : slots_) {
      if (slot) slot->sweep_ended();
    }
    // The last holder removes the folder, and that must not be the event loop.
    chore([folder = std::move(job_folders_.extract(stay).mapped())] {});
  }

  void save(Spool spool) override {
    chore([this, spool = std::move(spool)] { write_spool(spool_path(), spool); });
  }

 private:
  using Transfer = std::function<void(JobFolder&, datapool::FileClient&)>;
  using Outcome = void (Worker::*)(Instant, Stay, const std::optional<Error>&, Outbox&);

  fs::path spool_path() const { return folder_ / "spool"; }

  std::shared_ptr<JobFolder> folder_of(Stay stay) {
    std::shared_ptr<JobFolder>& folder = job_folders_[stay];
    if (!folder) folder = std::make_shared<JobFolder>(folder_ / "jobs", stay);
    return folder;
  }

  std::unique_ptr<Slot> make_slot(std::size_t slot) {
    const auto report = [this, slot](Progress&& progress) {
      loop_.post([this, slot, news = std::make_shared<Progress>(std::move(progress))] {
        core_.on_progress(Clock::now(), slot, std::move(*news), shell_);
        shell_.advance_soon();
      });
    };
    return std::make_unique<Slot>(shelter_.isolation, folder_ / ("slot-" + std::to_string(slot)),
                                  report);
  }

  void transfer(Stay stay, Outcome tell, Transfer work) {
    transfers_.add([=, this, folder = folder_of(stay)](std::size_t thread) {
      std::optional<wire::Failure> failure;  // copies of an Error would share their text
      try {
        work(*folder, datapool_[thread]);
      } catch (const Error& error) {
        failure = to_wire(error);
      } catch (const std::exception& error) {
        failure = to_wire(Error(ErrorCode::failed, error.what()));
      }
      loop_.post([=, this] {
        std::invoke(tell, core_, Clock::now(), stay,
                    failure ? std::optional(from_wire(*failure)) : std::nullopt, shell_);
        shell_.advance_soon();
      });
    });
  }

  void chore(std::function<void()> work) {
    chores_->add([this, work = std::move(work)](std::size_t) { noting_failure(work); });
  }

  void noting_failure(const std::function<void()>& work) {
    try {
      work();
    } catch (const std::exception& error) {
      shell_.note(error.what());
    }
  }

  EventLoop& loop_;
  fs::path folder_;
  Shelter shelter_;
  Equipment equipment_;
  Cache cache_;
  Worker core_;
  Shell shell_;
  std::stop_source stop_;
  std::map<Stay, std::shared_ptr<JobFolder>> job_folders_;
  std::deque<datapool::FileClient> datapool_;  // one for each transfer thread
  std::vector<std::unique_ptr<Slot>> slots_;   // each is made for its first task
  std::optional<Errands> chores_{std::in_place, 1};
  Errands transfers_{transfer_threads};
};

Service::Service(Network& network, const fs::path& folder, const Options& options)
    : pc_(std::make_unique<ThisPc>(network, folder, options)) {}

Service::~Service() = default;

bool Service::is_ready() const {
  return pc_->is_ready();
}

const std::string& Service::trouble() const {
  return pc_->trouble();
}

}  // namespace p2hp::worker

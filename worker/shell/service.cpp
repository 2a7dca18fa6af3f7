#include "worker/shell/service.hpp"

#include <array>

#include "fdtp/messages/shell.hpp"
#include "worker/shell/slot.hpp"
#include "worker/shell/spool_file.hpp"
#include "worker/shell/survey.hpp"

namespace p2hp::worker {
namespace {

/// So that one large file does not hold up every other job's.
constexpr std::size_t transfer_threads = 3;

/// A program that the PC's owner installs or removes is noticed after this long.
constexpr Duration search_interval = 5s;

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

DialDatapool dialler(Network& network) {
  return [&tls = network.tls(), pool = network.pool()](std::stop_token stop) {
    return std::make_unique<datapool::FileClient>(tls, wire::WORKER, pool, std::move(stop));
  };
}

Options with_slots(Options options, bool any) {
  if (!any) options.slots = 0;
  return options;
}

}  // namespace

class Service::ThisPc : public Pc {
 public:
  ThisPc(Network& network, const Home& home, const Options& options)
      : loop_(network.loop()),
        home_(home),
        folder_(home / "worker"),
        shelter_(find_shelter(folder_)),
        survey_(folder_, shelter_.name()),
        cache_(folder_ / "cache"),
        site_{shelter_.isolation, cache_, dialler(network)},
        core_(*this, with_slots(options, shelter_.trouble.empty()), recover(), random_seed()),
        shell_(network, wire::WORKER, false, core_) {
    for (auto& client : datapool_) client = site_.dial(stop_.get_token());
    if (!shelter_.trouble.empty()) shell_.note("takes no work: " + shelter_.trouble);
    slots_.resize(options.slots);
  }

  ~ThisPc() override {
    stop_.request_stop();
    inquiries_.reset();
    slots_.clear();
    chores_.reset();
    noting_failure([&] { write_spool(spool_path(), core_.spool()); });
  }

  const Worker& core() const { return core_; }
  const std::string& trouble() const { return shelter_.trouble; }

  bool leave() {
    shell_.advance_soon();
    return core_.leave(Clock::now());
  }

  wire::WorkerHeartbeat describe() override {
    const Preferences preferences = read_preferences(home_);
    if (std::exchange(noted_problems_, preferences.problems) != preferences.problems) {
      for (const std::string& problem : preferences.problems) shell_.note(problem);
    }
    if (Clock::now() >= next_search_) search(false);
    return survey_.describe(preferences);
  }

  void look_for(std::vector<std::string> programs) override {
    sought_ = std::move(programs);
    search(true);
  }

  void fetch(Stay stay, Description job, std::vector<Blob> blobs) override {
    const auto work = [=, this](JobFolder& folder, datapool::FileClient& datapool) {
      if (!folder.is_laid_out()) folder.lay_out(*job, read_preferences(home_), datapool);
      folder.fetch(*job, blobs, datapool);
    };
    transfer(stay, work, [=, this](const std::optional<Error>& failure) {
      core_.on_fetched(Clock::now(), stay, failure, shell_);
    });
  }

  void upload(Stay stay, Description job, Cargo cargo, std::vector<Blob> blobs) override {
    const auto work = [=](JobFolder& folder, datapool::FileClient& datapool) {
      std::vector<transfer::Outgoing> files;
      for (const Blob& blob : std::set(blobs.begin(), blobs.end())) {
        files.push_back({blob, folder.path_of(blob)});
      }
      datapool.put({job->job(), job->ticket()}, files);
    };
    transfer(stay, work, [=, this](const std::optional<Error>& failure) {
      core_.on_uploaded(Clock::now(), stay, cargo, failure, shell_);
    });
  }

  void run(std::size_t slot, Batch batch) override {
    if (!slots_[slot]) slots_[slot] = make_slot(slot);
    std::shared_ptr<JobFolder> folder = folder_of(batch.stay);
    slots_[slot]->run(std::move(folder), std::move(batch));
  }

  void stop(std::size_t slot, RangeSet tasks, Parting parting) override {
    slots_[slot]->stop(tasks, parting);
  }

  void freeze(bool) override {}
  void vacate() override {}

  void peek(std::size_t slot, wire::Peek request, std::uint64_t call) override {
    inquiries_->add([=, this, running = slots_[slot].get()](std::size_t) {
      wire::Peeked answer;
      noting_failure([&] { answer = running->peek(request); });
      tell([=, this] { core_.on_peeked(slot, call, wire::Peeked(answer), shell_); });
    });
  }

  void release(Stay stay, std::vector<Blob> blobs) override {
    chore([folder = folder_of(stay), blobs = std::move(blobs)] { folder->release(blobs); });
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
  using Outcome = std::function<void(const std::optional<Error>&)>;

  fs::path spool_path() const { return folder_ / "spool"; }

  std::shared_ptr<JobFolder> folder_of(Stay stay) {
    std::shared_ptr<JobFolder>& folder = job_folders_[stay];
    if (!folder) folder = std::make_shared<JobFolder>(site_, folder_ / "jobs", stay);
    return folder;
  }

  Spool recover() {
    Spool spool = recover_spool(spool_path(), folder_ / "jobs");
    for (const Spool::Job& job : spool.jobs()) {
      for (const wire::Result& result : job.results()) {
        folder_of(Stay{job.stay()})->recover(blobs_in(result));
      }
    }
    return spool;
  }

  /// Gives the core an event, from any thread.
  template <typename Event>
  void tell(Event event) {
    loop_.post([this, event = std::move(event)] {
      event();
      shell_.advance_soon();
    });
  }

  std::unique_ptr<Slot> make_slot(std::size_t slot) {
    const auto report = [this, slot](Progress&& progress) {
      tell([this, slot, news = std::make_shared<Progress>(std::move(progress))] {
        core_.on_progress(Clock::now(), slot, std::move(*news), shell_);
      });
    };
    return std::make_unique<Slot>(site_, folder_ / ("slot-" + std::to_string(slot)), report);
  }

  void search(bool awaited) {
    next_search_ = Clock::now() + search_interval;
    inquiries_->add([=, this, names = sought_](std::size_t) {
      noting_failure([&] { survey_.search(names); });
      if (awaited) tell([this] { core_.describe_again(Clock::now()); });
    });
  }

  void transfer(Stay stay, Transfer work, Outcome outcome) {
    transfers_.add([=, this, folder = folder_of(stay)](std::size_t thread) {
      const std::optional<wire::Failure> failure =
          failure_in([&] { work(*folder, *datapool_[thread]); });
      tell([=] { outcome(failure ? std::optional(from_wire(*failure)) : std::nullopt); });
      noting_failure([this] { cache_.trim(); });
    });
  }

  void chore(std::function<void()> work) {
    chores_->add([this, work = std::move(work)](std::size_t) { noting_failure(work); });
  }

  void noting_failure(const std::function<void()>& work) {
    if (const std::optional<wire::Failure> failure = failure_in(work)) {
      shell_.note(failure->message());
    }
  }

  EventLoop& loop_;
  Home home_;
  fs::path folder_;
  Shelter shelter_;
  Survey survey_;
  std::vector<std::string> sought_;
  Instant next_search_ = never;
  std::vector<std::string> noted_problems_;
  Cache cache_;
  Site site_;
  std::map<Stay, std::shared_ptr<JobFolder>> job_folders_;
  Worker core_;
  Shell shell_;
  std::stop_source stop_;
  std::array<std::unique_ptr<datapool::FileClient>, transfer_threads> datapool_;
  std::vector<std::unique_ptr<Slot>> slots_;  // each is made for its first task
  std::optional<Errands> chores_{std::in_place, 1};
  std::optional<Errands> inquiries_{std::in_place, 1};  // which must not wait behind a long chore
  Errands transfers_{transfer_threads};
};

Service::Service(Network& network, const Home& home, const Options& options, bool)
    : pc_(std::make_unique<ThisPc>(network, home, options)) {}

Service::~Service() = default;

bool Service::is_ready() const {
  return pc_->core().is_ready();
}

bool Service::is_duplicated() const {
  return pc_->core().link().is_duplicated();
}

bool Service::leave() {
  return pc_->leave();
}

bool Service::has_left() const {
  return pc_->core().has_left();
}

const std::string& Service::trouble() const {
  return pc_->trouble();
}

}  // namespace p2hp::worker

#include "worker/shell/service.hpp"

#include <thread>

#include "fdtp/messages/shell.hpp"
#include "worker/relay/relay_desk.hpp"
#include "worker/shell/rounds.hpp"
#include "worker/shell/spool_file.hpp"
#include "worker/shell/survey.hpp"
#include "worker/shell/table_desk.hpp"
#include "worker/shell/tools.hpp"
#include "worker/shell/transfers.hpp"

namespace p2hp::worker {
namespace {

/// A program that the PC's owner installs or removes is noticed after this long.
constexpr Duration search_interval = 5s;

/// A batch system signals a task's processes before their worker. This gives the worker's own
/// signal time to come before the results do, at the cost of at most a tenth of the slot's time.
void await_batch_signal(const Progress& progress) {
  Duration ran{};
  for (const wire::Result& result : progress.results)
    ran += std::chrono::microseconds(std::min<std::uint64_t>(result.micros(), UINT32_MAX));
  std::this_thread::sleep_for(std::min<Duration>(ran / 10, 250ms));
}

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

DialDatapool dialler(Network& network, transfer::Throttle& throttle) {
  return [&tls = network.tls(), &throttle, pool = network.pool()](std::stop_token stop) {
    return std::make_unique<datapool::FileClient>(tls, wire::WORKER, pool, std::move(stop),
                                                  &throttle);
  };
}

Options with_slots(Options options, bool any) {
  if (!any) options.slots = 0;
  return options;
}

}  // namespace

/// Owns the worker's parts, and hands each call of the core to the one that carries it out.
class Service::ThisPc : public Pc {
 public:
  ThisPc(Network& network, const Home& home, const Options& options, bool always)
      : network_(network),
        has_allocation_(options.ends != never),
        authority_(home.authority().certificate),
        folder_(home / "worker"),
        shelter_(find_shelter(folder_)),
        survey_(folder_, shelter_.name()),
        cache_(folder_ / "cache", folder_ / "jobs"),
        relay_({network.tls(), authority_, network.pool(), home.settings().relay_proxy()},
               throttle_, !always),
        site_{shelter_.isolation, cache_, dialler(network, throttle_), desk_, !always, &relay_},
        steward_(cache_.budget(), throttle_, survey_.memory_bytes(), always),
        core_(*this, with_slots(options, shelter_.trouble.empty()), recover(), random_seed()),
        sharing_(network, core_, cache_, throttle_,
                 {.authority = authority_,
                  .idle_priority = !always,
                  .uses_peers = !options.dispatcher,
                  .log = [this](const std::string& line) { shell_.note(line); },
                  .wake = [this] { shell_.advance_soon(); }}),
        shell_(network, wire::WORKER, false, sharing_.core()),
        side_(core_.usual_slots()),
        slots_(side_ + 1),
        transfers_(site_, areas_, home, authority_, access_),
        rounds_({network, shell_, core_, steward_, sharing_, slots_, side_, cache_.budget(), areas_,
                 *chores_, *inquiries_},
                home, shelter_.trouble) {
    cache_.budget().count_also(areas_.folder());
    rounds_.start(always);
  }

  ~ThisPc() override {
    rounds_.stop();
    transfers_.break_off();
    inquiries_.reset();
    slots_.clear();
    chores_.reset();
    access_.noting_failure([&] { write_spool(spool_path(), core_.spool()); });
  }

  const Worker& core() const { return core_; }
  const std::string& trouble() const { return shelter_.trouble; }

  transfer::Throttle& throttle() { return throttle_; }
  Steward& steward() { return steward_; }

  void serve_peers_at(Addresses addresses) {
    sharing_.set_addresses(std::move(addresses));
    rounds_.come_soon();
  }

  bool leave() {
    shell_.advance_soon();
    return core_.leave(Clock::now());
  }

  wire::WorkerHeartbeat describe() override {
    rounds_.follow_groups();
    if (Clock::now() >= next_search_) search(false);
    inquiries_->add_latest("headroom", [this] { survey_.measure(); });
    wire::WorkerHeartbeat heartbeat = survey_.describe(steward_.preferences());
    steward_.restrict(heartbeat);
    rounds_.come_soon();  // the link or the rest may have changed
    return heartbeat;
  }

  void look_for(std::vector<std::string> programs) override {
    sought_ = std::move(programs);
    search(true);
  }

  void fetch(Stay stay, Description job, std::vector<Blob> blobs) override {
    transfers_.fetch(
        folder_of(stay), std::move(job), std::move(blobs),
        [=, this](const std::optional<Error>& failure) {
          core_.on_fetched(Clock::now(), stay, failure, shell_);
        },
        [=, this](const std::string& why) { core_.on_refused(Clock::now(), stay, why, shell_); });
  }

  void upload(Stay stay, Description job, Cargo cargo, std::vector<Blob> blobs) override {
    transfers_.upload(folder_of(stay), std::move(job), std::move(blobs),
                      [=, this](const std::optional<Error>& failure) {
                        core_.on_uploaded(Clock::now(), stay, cargo, failure, shell_);
                      });
  }

  void run(std::size_t slot, Batch batch) override {
    if (slot >= slots_.size()) slots_.resize(slot + 1);
    if (!slots_[slot]) slots_[slot] = make_slot(slot);
    std::shared_ptr<JobFolder> folder = folder_of(batch.stay);
    Slot::Work tool;
    if (!batch.job->spec().group().tool().empty())
      tool = tool_of(batch.job, core_, slots_, areas_, cache_.budget());
    if (slot == side_) steward_.share_out(slots_, side_);  // what the others leave it
    slots_[slot]->run(std::move(folder), std::move(batch), std::move(tool));
    rounds_.on_batch_started();
  }

  void stop(std::size_t slot, RangeSet tasks, Parting parting) override {
    slots_[slot]->stop(tasks, parting);
  }

  void signal(std::size_t slot, int signal) override { slots_[slot]->signal(signal); }
  void hold(std::size_t slot, bool held) override { slots_[slot]->hold(held); }

  void freeze(bool frozen) override {
    throttle_.hold_downloads(frozen);
    for_each_slot([=](Slot& slot) { slot.freeze(frozen); });
  }

  void vacate() override { for_each_slot(&Slot::vacate); }

  void peek(std::size_t slot, wire::Peek request, std::uint64_t call) override {
    const auto answer = std::make_shared<wire::Peeked>();
    inquiries_->add([=, running = slots_[slot].get()] { *answer = running->peek(request); },
                    [=, this] { core_.on_peeked(slot, call, std::move(*answer), shell_); });
  }

  void release(Stay stay, std::vector<Blob> blobs) override {
    chores_->add([folder = folder_of(stay), blobs = std::move(blobs)] { folder->release(blobs); });
  }

  void end(Stay stay) override {
    folder_of(stay)->end();
    for_each_slot(&Slot::sweep_ended);
    // The last holder removes the folder, and that must not be the event loop.
    chores_->add([folder = std::move(job_folders_.extract(stay).mapped())] {});
    cache_.budget().note_release();
    rounds_.on_job_ended();
  }

  void save(Spool spool) override {
    chores_->add_latest("spool",
                        [this, spool = std::move(spool)] { write_spool(spool_path(), spool); });
  }

 private:
  fs::path spool_path() const { return folder_ / "spool"; }

  void for_each_slot(const std::function<void(Slot&)>& action) {
    for (const auto& slot : slots_) {
      if (slot) action(*slot);
    }
  }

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

  std::unique_ptr<Slot> make_slot(std::size_t slot) {
    const auto report = [this, slot](Progress&& progress) {
      if (has_allocation_) await_batch_signal(progress);
      access_.tell([this, slot, news = std::make_shared<Progress>(std::move(progress))] {
        core_.on_progress(Clock::now(), slot, std::move(*news), shell_);
      });
    };
    auto made = std::make_unique<Slot>(site_, folder_ / ("slot-" + std::to_string(slot)), report);
    made->allow(steward_.whole(), steward_.whole());
    return made;
  }

  void search(bool awaited) {
    next_search_ = Clock::now() + search_interval;
    Chores::Work then;
    if (awaited) then = [this] { core_.describe_again(Clock::now()); };
    inquiries_->add([this, names = sought_] { survey_.search(names); }, std::move(then));
  }

  Network& network_;
  const bool has_allocation_;
  std::string authority_;
  fs::path folder_;
  Shelter shelter_;
  Survey survey_;
  std::vector<std::string> sought_;
  Instant next_search_ = never;
  Cache cache_;
  Areas areas_{folder_ / "areas"};
  transfer::Throttle throttle_;
  std::optional<table::Connection> table_;  // once a task uses it
  TableDesk desk_{network_.loop(),
                  {.connection = [this]() -> table::Connection& {
                     return table_ ? *table_ : table_.emplace(network_, wire::WORKER, std::nullopt);
                   },
                   .unsettled = [this] { return core_.spool(); },
                   .charge = [this](std::size_t bytes) { return throttle_.charge(bytes); }}};
  RelayDesk relay_;
  Site site_;
  Steward steward_;
  std::map<Stay, std::shared_ptr<JobFolder>> job_folders_;
  Worker core_;
  Sharing sharing_;
  Shell shell_;
  CoreAccess access_{network_.loop(), shell_};
  std::size_t side_;
  std::vector<std::unique_ptr<Slot>> slots_;  // as in `SlotTable`; each is made for its first task
  std::optional<Chores> chores_{std::in_place, access_};
  std::optional<Chores> inquiries_{std::in_place, access_};  // which must not wait behind a chore
  Transfers transfers_;
  Rounds rounds_;
};

Service::Service(Network& network, const Home& home, const Options& options, bool always)
    : pc_(std::make_unique<ThisPc>(network, home, options, always)) {}

Service::~Service() = default;

bool Service::is_ready() const {
  return pc_->core().is_ready();
}

bool Service::is_duplicated() const {
  return pc_->core().link().is_duplicated();
}

void Service::serve_peers_at(Addresses addresses) {
  pc_->serve_peers_at(std::move(addresses));
}

Instant Service::idle_since() const {
  return pc_->core().idle_since();
}

bool Service::leave() {
  return pc_->leave();
}

bool Service::has_left() const {
  return pc_->core().has_left();
}

const Preferences& Service::preferences() const {
  return pc_->steward().preferences();
}

transfer::Throttle& Service::throttle() {
  return pc_->throttle();
}

void Service::set_table_bytes(std::uint64_t bytes) {
  pc_->steward().set_table_bytes(bytes);
}

const std::string& Service::trouble() const {
  return pc_->trouble();
}

}  // namespace p2hp::worker

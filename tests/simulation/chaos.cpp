#include "tests/simulation/chaos.hpp"

#include "fdtp/values/limits.hpp"
#include "tests/simulation/simulated_pool.hpp"

namespace p2hp::simulation {
namespace {

/// What one slot needs for the longest workloads that are drawn, and room to recover.
constexpr Duration time_to_finish = 2h;

template <typename Value>
Value one_of(Timeline& timeline, std::initializer_list<Value> values) {
  return values.begin()[timeline.below(values.size())];
}

Layout draw_layout(std::uint64_t seed) {
  Timeline dice(~seed);
  const auto up_to = [&](unsigned most) { return static_cast<unsigned>(1 + dice.below(most)); };
  return {up_to(3), up_to(3), up_to(6), up_to(3), dice.chance(0.4)};
}

/// What it asks of the scheduler. No task is wider than the PCs are.
void draw_terms(Timeline& dice, unsigned slots, Workload& workload) {
  workload.user = one_of<const char*>(dice, {"user", "user", "ann", "bob"});
  workload.priority = one_of(dice, {0, 0, 0, 1, -1});
  if (dice.chance(0.2)) workload.cores = static_cast<unsigned>(1 + dice.below(slots));
  if (dice.chance(0.1)) workload.memory_bytes = limits::gibibyte;
  if (workload.memory_bytes > 0) workload.memory_use = (1 + dice.below(16)) * limits::gibibyte;
  if (dice.chance(0.2)) workload.time_limit = 2min;
  if (dice.chance(0.15)) workload.program = "everywhere";
  if (dice.chance(0.1)) workload.tag = "first";
  if (dice.chance(0.2)) workload.checkpoint_every = dice.between(500ms, 3s);
  if (dice.chance(0.2)) workload.shared_file = "model";
  if (workload.warm && dice.chance(0.2)) workload.own_files = "photo";
  if (dice.chance(0.2)) workload.by = dice.between(1s, 1min);
  if (workload.warm && dice.chance(0.3)) workload.due_every = 1 + dice.below(4);
  workload.task_by = dice.between({}, 30s);
  workload.hard = dice.chance(0.4);
  // A main task whose job expires adds no more subtasks, so a new round would never end.
  const bool may_stay_open = workload.warm && workload.hard && workload.by > Duration();
  if (!may_stay_open && dice.chance(0.3)) workload.rounds = 1 + unsigned(dice.below(3));
}

void draw_checking(Timeline& dice, Workload& workload) {
  workload.agree = one_of(dice, {0U, 2U, 2U, 3U});
  workload.most = workload.agree * one_of(dice, {0U, 0U, 1U, 2U});
  workload.thinning = workload.agree == 2 && dice.chance(0.4);
  workload.repeatable = workload.agree == 0;
  workload.validator = dice.chance(0.3);
  if (workload.agree > 0 && !workload.warm) workload.checkpoint_every = {};
}

Workload draw_workload(Timeline& dice, unsigned slots) {
  Workload workload;
  workload.task_time = one_of<Duration>(dice, {10us, 2ms, 40ms, 700ms, 3s, 12s});
  const std::uint64_t most = workload.task_time < 1ms ? 300 : workload.task_time < 1s ? 60 : 16;
  workload.tasks = 1 + dice.below(most);
  workload.warm = dice.chance(0.5);
  workload.retries = static_cast<unsigned>(dice.below(3));
  workload.long_every = dice.chance(0.3) ? 1 + workload.tasks / (1 + dice.below(6)) : 0;
  workload.long_time = dice.between(200ms, 15s);
  workload.large_every = dice.chance(0.3) ? 1 + workload.tasks / (1 + dice.below(8)) : 0;
  workload.doomed_every = dice.chance(0.2) ? 1 + workload.tasks / (1 + dice.below(4)) : 0;
  workload.submit_pause = one_of<Duration>(dice, {0ms, 5ms, 2s});
  if (dice.chance(0.7)) draw_terms(dice, slots, workload);
  return workload;
}

class Saboteur {
 public:
  explicit Saboteur(SimulatedPool& pool) : pool_(pool), dice_(pool.timeline()) {}

  void strike() {
    Machine& victim = any_machine();
    // Shorter than a heartbeat, about as long as the time-outs, or well past them.
    const Duration span = dice_.between({}, one_of<Duration>(dice_, {300ms, 8s, 20s}));
    switch (dice_.below(14)) {
      case 0:
      case 1:
        victim.kill();
        return dice_.after(span, [&victim] { victim.start(); });
      case 2:
        victim.power_off();
        return dice_.after(span, [&victim] { victim.start(); });
      case 3:
      case 4:
        victim.freeze();
        return dice_.after(span, [&victim, slept = dice_.chance(0.5)] { victim.thaw(slept); });
      case 5:
        pool_.isolate(victim.name());
        return dice_.after(span, [this] { pool_.network().heal(); });
      case 6:
        for (int i = 0; i < 4; ++i) pool_.network().cut(victim, any_machine());
        return dice_.after(span, [this] { pool_.network().heal(); });
      case 7:
        pool_.store().power_fails_at_sync = true;
        return dice_.after(span, [this] { pool_.machine("server").start(); });
      case 8:
        pool_.store().is_full = true;
        return dice_.after(span, [this] { pool_.store().is_full = false; });
      case 9:
        victim.jump_clock(dice_.between({}, 5h));
        return pool_.jump_date(std::chrono::hours(int(dice_.below(49)) - 24));
      case 10:
      case 11:
        return bring_an_owner(3 * span);
      default:
        return pool_.network().reset_a_link();
    }
  }

  /// Every role but the workers must be left with a machine; some workers stay away for good.
  void relent() {
    pool_.network().heal();
    pool_.network().chance_of_long_delay = 0;
    pool_.network().chance_of_duplicate = 0;
    pool_.store().is_full = false;
    pool_.store().power_fails_at_sync = false;
    for (auto& [name, pc] : pool_.pcs()) {
      pc.chance_of_fault = 0;
      pc.owner_leaves();
    }
    for (auto& [name, machine] : pool_.machines()) {
      const bool spare = name.back() >= '2' && name.back() <= '9';
      if (spare && dice_.chance(0.3)) continue;
      machine.thaw();
      machine.start();
    }
  }

 private:
  void bring_an_owner(Duration stay) {
    auto& pcs = pool_.pcs();
    SimulatedPc& pc = std::next(pcs.begin(), std::ptrdiff_t(dice_.below(pcs.size())))->second;
    pc.owner_comes();
    dice_.after(stay, [&pc] { pc.owner_leaves(); });
  }

  Machine& any_machine() {
    auto& machines = pool_.machines();
    return std::next(machines.begin(), std::ptrdiff_t(dice_.below(machines.size())))->second;
  }

  SimulatedPool& pool_;
  Timeline& dice_;
};

/// The first is honest, because some jobs fit no other.
void add_workers(SimulatedPool& pool, const Layout& layout, bool has_liars) {
  Timeline& dice = pool.timeline();
  for (unsigned i = 1; i <= layout.workers; ++i) {
    const std::string name = "w" + std::to_string(i);
    const Membership membership{
        one_of(dice, {wire::OPEN, wire::OPEN, wire::INVITED, wire::TRUSTED}),
        dice.chance(0.2) ? "lab" : ""};
    pool.add_worker(name, layout.slots, "", membership);
    if (has_liars && i > 1 && membership.trust != wire::TRUSTED && dice.chance(0.4))
      pool.corrupt(name, one_of(dice, {1.0, 0.2}));
  }
  pool.run_for(100ms);
}

/// So that one domain can check any job. The others must then hand over what they cannot.
void add_jurors(SimulatedPool& pool, unsigned slots) {
  pool.run_for(30s);
  for (const std::string name : {"ja", "jb", "jc"}) {
    pool.add_worker(name, slots, "d1", {name == "ja" ? wire::TRUSTED : wire::OPEN});
    pool.pcs().at(name).programs = {"everywhere"};
    pool.pcs().at(name).tags = {"first"};
  }
}

void run_faults(SimulatedPool& pool, unsigned slots, bool has_checks, Saboteur& saboteur,
                Verdict& verdict) {
  Timeline& dice = pool.timeline();
  pool.network().usual_delay = one_of<Duration>(dice, {100us, 2ms, 40ms});
  pool.network().chance_of_long_delay = one_of(dice, {0.0, 0.005, 0.05});
  pool.network().chance_of_duplicate = one_of(dice, {0.0, 0.01, 0.1});
  for (auto& [name, pc] : pool.pcs()) {
    pc.chance_of_fault = dice.chance(0.1) ? 0.05 : 0;
    pc.slowness = one_of(dice, {1.0, 1.0, 0.5, 3.0});
    pc.fails_everything = name != "w1" && dice.chance(0.05);
    pc.programs = {"everywhere"};
  }
  pool.pcs().at("w1").tags = {"first"};

  // Work is kept coming, so that the faults do not fall on an idle pool.
  const std::size_t most_jobs = 2 + dice.below(4);
  const Duration longest_calm = one_of<Duration>(dice, {200ms, 2s, 6s});
  for (std::uint64_t left = 3 + dice.below(18); left > 0; --left, ++verdict.faults) {
    const bool idle = std::ranges::all_of(pool.jobs(), &JobStory::ended);
    if (idle || (pool.jobs().size() < most_jobs && dice.chance(0.3))) {
      Workload workload = draw_workload(dice, slots);
      if (has_checks && dice.chance(0.7)) draw_checking(dice, workload);
      // A report that comes twice, as none does on a real link, passes for that of the next try.
      if (pool.network().chance_of_duplicate > 0) {
        workload.memory_use = 0;
        workload.validator = false;
      }
      pool.submit(workload);
      pool.run_for(dice.between({}, 20 * pool.network().usual_delay));
    }
    if (dice.chance(0.02) && pool.jobs().back().workload.rounds == 0)
      pool.cancel(pool.jobs().back());
    saboteur.strike();
    pool.run_for(dice.between({}, longest_calm));
  }
  pool.audit();
}

}  // namespace

Verdict run_chaos(std::uint64_t seed, Planted planted,
                  const std::function<void(const std::string&)>& narrator) {
  const Layout layout = draw_layout(seed);
  Layout servers = layout;
  servers.workers = 0;
  SimulatedPool pool(servers, seed);
  pool.timeline().narrator = narrator;
  pool.auditor().forgives_stale_epochs = planted == Planted::no_epoch_check;
  pool.store().syncs_late = planted == Planted::acknowledgement_before_sync;
  Saboteur saboteur(pool);
  Verdict verdict;
  try {
    const bool has_checks = pool.timeline().chance(0.5);
    add_workers(pool, layout, has_checks);
    run_faults(pool, layout.slots, has_checks, saboteur, verdict);
    saboteur.relent();
    if (has_checks) add_jurors(pool, layout.slots);
    pool.finish(time_to_finish);
  } catch (const std::exception& violation) {
    verdict.violation = violation.what();
  }
  for (const JobStory& job : pool.jobs()) verdict.task_runs += job.runs.size();
  for (const auto& [name, pc] : pool.pcs()) {
    verdict.liars_caught += pool.standing_of(name).excluded() ? 1 : 0;
  }
  verdict.stale_writes_refused = pool.auditor().stale_writes_refused();
  return verdict;
}

}  // namespace p2hp::simulation

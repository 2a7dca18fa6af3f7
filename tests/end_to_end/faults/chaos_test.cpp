#include <catch2/catch.hpp>

#include <algorithm>
#include <cmath>
#include <deque>
#include <optional>
#include <set>
#include <sstream>
#include <thread>

#include "tests/end_to_end/faults/dice.hpp"
#include "tests/end_to_end/faults/lan.hpp"
#include "tests/end_to_end/faults/process_table.hpp"
#include "tests/end_to_end/faults/squares.hpp"
#include "tests/end_to_end/faults/stopwatch.hpp"

namespace p2hp::test {
namespace {

struct Fault {
  std::string kind;
  std::string role;

  auto operator<=>(const Fault&) const = default;
};

/// Each kind of fault for each role; for workers, who are many, twice.
std::vector<Fault> all_faults() {
  std::vector<Fault> faults;
  for (const char* kind : {"kill", "freeze", "partition"}) {
    for (const char* role : {"server", "monitor", "dispatcher", "worker", "worker"}) {
      faults.push_back({kind, role});
    }
  }
  return faults;
}

/// A pool of 2 monitors, 3 dispatchers and 12 workers, and the faults that befall it. They overlap.
class Chaos {
 public:
  Chaos() {
    for (int i = 1; i <= 2; ++i) lan.add("monitor", "monitor" + std::to_string(i));
    for (int i = 1; i <= 3; ++i) lan.add("dispatcher", "dispatcher" + std::to_string(i));
    for (int i = 1; i <= 12; ++i) lan.add_worker("worker" + std::to_string(i));
  }

  /// Runs a main task under faults, and has its outcome checked. Where a fast PC ends the job
  /// before every fault has befallen every role, the job is run again.
  void run_under_faults(const Words& main_task, const std::function<void(const Finished&)>& check) {
    const std::vector<Fault> all = all_faults();
    const std::set<Fault> wanted(all.begin(), all.end());
    for (int round = 0; round < 20 && inside_job_ != wanted; ++round) {
      check(run_once(main_task));
      require_recovery();
    }
    REQUIRE(inside_job_ == wanted);
  }

  Lan lan{{"--without", "monitor,dispatcher"}};

 private:
  struct Outage {
    std::string kind;
    double end;
  };

  /// Those that have not yet fallen inside a job come first.
  void plan_faults() {
    coming_.clear();
    for (int pack = 0; pack < 2; ++pack) {
      std::vector<Fault> faults = all_faults();
      std::ranges::shuffle(faults, dice_.engine());
      std::ranges::partition(faults,
                             [&](const Fault& fault) { return !inside_job_.contains(fault); });
      coming_.insert(coming_.end(), faults.begin(), faults.end());
    }
  }

  Finished run_once(const Words& main_task) {
    plan_faults();
    const std::size_t earlier_jobs = lan.successes().size();
    Process client(lan.user().command(main_task));
    REQUIRE(eventually([&] { return lan.successes().size() > earlier_jobs; }));
    std::vector<Fault> recent;
    while (is_alive(client.id()) && !(coming_.empty() && outages_.empty())) {
      end_outages(clock_.seconds());
      if (const std::optional<Fault> fault = begin_outage()) recent.push_back(*fault);
      std::this_thread::sleep_for(dice_.between(100ms, 900ms));
      if (recent.size() < 3) continue;
      if (job_goes_on(client)) inside_job_.insert(recent.begin(), recent.end());
      recent.clear();
    }
    end_outages(INFINITY);
    Finished finished = client.wait();
    clock_.report("the job ended");
    return finished;
  }

  /// Waits for a new result, which proves that the faults so far fell inside the job, and keeps the
  /// next ones from befalling a pool that stands still. False if the main task ends first.
  bool job_goes_on(const Process& client) {
    bool has_grown = false;
    std::optional<int> before;
    const auto has_progressed = [&] {
      end_outages(clock_.seconds());
      if (!is_alive(client.id())) return true;
      if (outages_.contains(&lan.server()) || lan.user().p2hp({"jobs"}).status != 0) return false;
      const std::vector<int> successes = lan.successes();
      if (successes.empty()) return false;  // the main task has removed its job, and is ending
      const int now = successes.back();
      if (now > before.value_or(now)) return has_grown = true;
      REQUIRE(now >= before.value_or(now));
      before = now;
      std::this_thread::sleep_for(200ms);
      return false;
    };
    REQUIRE(eventually(has_progressed, 90s));
    if (has_grown) clock_.report("the job went on from " + std::to_string(*before) + " results");
    return has_grown;
  }

  /// The next fault that has a victim which is well.
  std::optional<Fault> begin_outage() {
    for (auto next = coming_.begin(); next != coming_.end(); ++next) {
      std::vector<Host*> victims;
      for (Host& host : lan.hosts()) {
        if (host.role() == next->role && !outages_.contains(&host)) victims.push_back(&host);
      }
      if (victims.empty()) continue;
      Fault fault = std::move(*next);
      coming_.erase(next);
      strike(*victims[dice_.between(0, int(victims.size()) - 1)], fault.kind);
      return fault;
    }
    return std::nullopt;
  }

  void strike(Host& victim, const std::string& kind) {
    REQUIRE(victim.runs_node());
    if (kind == "kill") victim.kill();
    if (kind == "freeze") victim.freeze();
    if (kind == "partition") lan.cut_off({&victim});
    // Some end before anyone can notice; others outlast time-outs and fences.
    const int seconds = dice_.between(0, 2) > 0 ? dice_.between(0, 2) : dice_.between(6, 15);
    outages_[&victim] = {kind, clock_.seconds() + seconds};
    clock_.report(kind + " of " + victim.name() + " for " + std::to_string(seconds) + " s");
  }

  void end_outages(double until) {
    std::erase_if(outages_, [&](const auto& entry) {
      const auto& [host, outage] = entry;
      if (outage.end > until) return false;
      if (outage.kind == "kill") host->launch();
      if (outage.kind == "freeze") host->thaw();
      if (outage.kind == "partition") lan.reconnect(*host);
      return true;
    });
  }

  void require_recovery() {
    const auto is_whole = [&] {
      if (lan.user().p2hp({"workers"}).status != 0) return false;
      return std::ranges::count_if(lan.domains(),
                                   [](const auto& worker) { return !worker.second.empty(); }) == 12;
    };
    REQUIRE(eventually(is_whole, 60s));
    for (const Host& host : lan.hosts()) {
      REQUIRE((host.role() == "user" || host.runs_node()));
      REQUIRE_FALSE(host.has_logged("Sanitizer"));
    }
  }

  Dice dice_;
  Stopwatch clock_;
  std::deque<Fault> coming_;
  std::map<Host*, Outage> outages_;
  std::set<Fault> inside_job_;
};

/// The benchmark's proteins, several times over under different names.
std::string many_proteins() {
#ifdef P2HP_SANITIZED
  const std::string copies = "a";  // which takes as long there
#else
  const std::string copies = "abcd";
#endif
  std::string fasta;
  for (const char copy : copies) {
    std::istringstream lines(read_file(source_file("apps/clustalw/data/proteins-100-a.fasta")));
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with('>')) line.insert(1, 1, copy);
      fasta += line + "\n";
    }
  }
  return fasta;
}

}  // namespace

TEST_CASE_METHOD(Chaos, "under chaos ClustalW writes what a quiet run writes", "[chaos_clustalw]") {
  write_file(lan.folder() / "proteins.fasta", many_proteins());
  const fs::path tree = lan.folder() / "tree.dnd";
  const Words clustalw = {built_program("p2hp-clustalw"), "-infile=proteins.fasta",
                          "-newtree=tree.dnd", "--pairs-per-task", "10"};
  const Finished quiet = run(lan.user().command(clustalw));
  REQUIRE(quiet.status == 0);
  const std::string quiet_tree = read_file(tree);
  fs::remove(tree);

  run_under_faults(clustalw, [&](const Finished& finished) {
    INFO(finished.err);
    REQUIRE(finished.status == 0);
    const bool same_scores = finished.out == quiet.out;
    REQUIRE(same_scores);
    REQUIRE(read_file(tree) == quiet_tree);
    fs::remove(tree);
  });
}

TEST_CASE_METHOD(Chaos, "under chaos 100,000 subtasks give what a quiet run gives",
                 "[chaos_subtasks]") {
  const auto check = [](const Finished& finished) {
    INFO(finished.err);
    REQUIRE(finished.status == 0);
    const std::string results = finished.out.substr(finished.out.find('\n') + 1);
    REQUIRE(flaw_in_squares(results, 100'000) == "");
  };
  check(run(lan.user().command({P2HP_WORKLOAD, "start", "100000", "0"})));
  run_under_faults({P2HP_WORKLOAD, "start", "100000", "2000"}, check);
}

}  // namespace p2hp::test

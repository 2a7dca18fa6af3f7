#include "tests/simulation/simulated_pool.hpp"

#include <algorithm>

#include "datapool/server/ledger/ledger.hpp"
#include "datapool/server/ledger/members/credit.hpp"
#include "datapool/server/ledger/members/members.hpp"
#include "dispatcher/dispatcher.hpp"
#include "fdtp/schema/job_spec.hpp"
#include "fdtp/transfer/pipe.hpp"
#include "fdtp/values/frames.hpp"
#include "monitor/monitor.hpp"

namespace p2hp::simulation {
namespace {

wire::Endpoint endpoint(const std::string& name, const Machine& machine) {
  wire::Endpoint own;
  own.set_name(name);
  if (machine.name() != "server") own.add_addresses(machine.name());
  return own;
}

}  // namespace

SimulatedPool::SimulatedPool(const Layout& layout, std::uint64_t seed) : timeline_(seed) {
  add_datapool();
  const auto host_of = [&](const std::string& name, unsigned position) -> Machine& {
    return layout.shared_server && position == 1 ? machine("server") : add_machine(name);
  };
  for (unsigned i = 1; i <= layout.monitors; ++i) {
    const std::string name = "m" + std::to_string(i);
    network_.add(host_of(name, i), {wire::MONITOR, name}, [=, this](Process& process) {
      const Addresses own = addresses_in(endpoint(name, process.machine()));
      return std::make_shared<monitor::Monitor>(own, std::nullopt, timeline_.number());
    });
  }
  for (unsigned i = 1; i <= layout.dispatchers; ++i) {
    const std::string name = "d" + std::to_string(i);
    network_.add(host_of(name, i), {wire::DISPATCHER, name}, [=, this](Process& process) {
      return std::make_shared<dispatcher::Dispatcher>(endpoint(name, process.machine()),
                                                      timeline_.number());
    });
  }
  for (auto& [name, machine] : machines_) machine.start();
  user("user");
  run_for(100ms);
  for (unsigned i = 1; i <= layout.workers; ++i) add_worker("w" + std::to_string(i), layout.slots);
  run_for(100ms);
}

SimulatedPool::~SimulatedPool() = default;

Machine& SimulatedPool::add_machine(const std::string& name) {
  return machines_.try_emplace(name, timeline_, name).first->second;
}

void SimulatedPool::add_datapool() {
  Machine& server = add_machine("server");
  network_.add(server, {wire::DATAPOOL, "server"}, [this](Process& process) {
    return auditor_.watch(std::make_shared<datapool::Ledger>(
        store_, static_cast<Host&>(*this), endpoint("server", process.machine())));
  });
  file_server_ = &network_.add(server, {wire::DATAPOOL, "files"}, [this](Process&) {
    return std::make_shared<datapool::Caller>(std::nullopt, timeline_.number());
  });
  server.on_death.emplace_back([this] {
    store_.crash();
    audit();
  });
}

SimulatedUser& SimulatedPool::user(const std::string& name) {
  const auto [entry, is_new] = users_.try_emplace(name, static_cast<Surroundings&>(*this));
  SimulatedUser& user = entry->second;
  if (!is_new) return user;
  network_.add(add_machine(name), {name == "owner" ? wire::OWNER : wire::USER, name},
               [&user](Process& process) { return user.boot(process); });
  machine(name).start();
  return user;
}

wire::Message SimulatedPool::ask(const std::string& asker, wire::Role role,
                                 const wire::Message& request) {
  const auto answer = std::make_shared<std::optional<wire::Message>>();
  user(asker).ask(role, request, [=](wire::Message&& given) { *answer = std::move(given); });
  run_until([&] { return answer->has_value(); }, 1min, "the answer");
  return **answer;
}

void SimulatedPool::add_worker(const std::string& name, unsigned slots, const std::string& domain,
                               const Membership& membership) {
  record::Member member;
  member.set_role(wire::WORKER);
  member.set_name(name);
  member.set_trust(membership.trust);
  member.set_volunteer(membership.volunteer);
  store_.begin();
  books().records.put(datapool::Key(datapool::Table::members, name), member);
  store_.commit();
  store_.sync();
  SimulatedPc& pc = pcs_.try_emplace(name, static_cast<Surroundings&>(*this)).first->second;
  network_.add(add_machine(name), {wire::WORKER, name}, [=, &pc](Process& process) {
    return pc.boot(process, {.slots = slots, .domain = domain});
  });
  machine(name).start();
}

void SimulatedPool::corrupt(const std::string& worker, double chance) {
  pcs_.at(worker).chance_of_lie = chance;
  auditor_.liars.insert(worker);
}

wire::Standing SimulatedPool::standing_of(const std::string& worker) {
  datapool::Books open = books();
  return datapool::members::standing_of(open, worker);
}

wire::JobStatus SimulatedPool::status_of(const JobStory& job) {
  datapool::Books open = books();
  return datapool::JobBook::find(open, job.id)->status();
}

wire::Credits SimulatedPool::credits() {
  datapool::Books open = books();
  return datapool::credit::report(open, {wire::OWNER, "owner"});
}

JobStory& SimulatedPool::submit(const Workload& workload) {
  JobStory& story =
      stories_.emplace_back(JobStory{"job" + std::to_string(stories_.size()), workload});
  stories_by_name_[story.name] = &story;
  user(workload.user).submit(story);
  return story;
}

JobStory& SimulatedPool::story_of(const std::string& job_name) {
  return *stories_by_name_.at(job_name);
}

void SimulatedPool::isolate(const std::string& name) {
  for (const auto& [other_name, other] : machines_) network_.cut(machine(name), other);
}

void SimulatedPool::run_until(const std::function<bool()>& condition, Duration limit,
                              const char* what) {
  for (const Instant deadline = now() + limit; !condition();) {
    if (!timeline_.step(deadline)) throw Violation(std::string(what) + " did not come in time");
  }
}

void SimulatedPool::run_for(Duration time) {
  for (const Instant end = now() + time; timeline_.step(end);) continue;
}

void SimulatedPool::finish(Duration limit) {
  run_until([this] { return std::ranges::all_of(stories_, &JobStory::ended); }, limit,
            "the end of all jobs");
  // A job runs again after its end if a PC that worked on it is caught lying.
  const auto is_over = [this](const JobStory& story) { return has_ended(status_of(story)); };
  run_until([&] { return std::ranges::all_of(stories_, is_over); }, limit,
            "the end of redone work");
  const auto is_clean = [this](const auto& pc) {
    return !machine(pc.first).is_running() || pc.second.is_clean();
  };
  run_until([&] { return std::ranges::all_of(pcs_, is_clean); }, 1min, "the workers' clean-up");
  audit();
  for (const JobStory& story : stories_) auditor_.check_results(story);
  datapool::Books open = books();
  auditor_.check_trust(open, stories_, credits());
}

void SimulatedPool::audit() {
  datapool::Books open = books();
  auditor_.check_store(open, stories_);
}

void SimulatedPool::transfer(Process& client, wire::Syn syn, Outcome outcome) {
  // Whichever comes first: the server's word, or the client's time-out.
  const auto pending = std::make_shared<Outcome>(std::move(outcome));
  const auto conclude = [pending](const std::optional<Error>& failure) {
    if (const Outcome tell = std::exchange(*pending, nullptr)) tell(failure);
  };
  Machine& home = client.machine();
  Machine& server = machine("server");
  const bool answers = server.is_running() && network_.connects(home, server);
  home.after(answers ? transfer::stall_limit : timeline_.between(1ms, dial_limit),
             [=] { conclude(Error(ErrorCode::unavailable, "the transfer was cut off")); });
  if (!answers) return;
  server.after(timeline_.between(1ms, 20ms), [=, this, &client, &home, life = home.life()] {
    serve_transfer(client.member(), syn, [=, this, &home](const std::optional<Error>& failure) {
      if (home.life() != life || !network_.connects(home, machine("server"))) return;
      std::uint64_t fetched = 0;
      for (const wire::Blob& blob : syn.blobs()) fetched += syn.put() || failure ? 0 : blob.size();
      network_.stream(machine("server"), home, fetched, [=] { conclude(failure); });
    });
  });
}

/// As `FileServer` does it.
void SimulatedPool::serve_transfer(const Peer& client, const wire::Syn& syn,
                                   const Outcome& outcome) {
  const auto ask = [=, this](auto question, const Timeline::Action& then) {
    *question.mutable_syn() = syn;
    static_cast<datapool::Caller*>(file_server_->core())
        ->ask(wire::DATAPOOL, on_behalf_of(client, wrap(question)), [=](wire::Message&& answer) {
          answer.has_failure() ? outcome(from_wire(answer.failure())) : then();
        });
    file_server_->advance_soon();
  };
  ask(wire::AuthoriseTransfer(), [=, this] {
    for (const wire::Blob& blob : syn.blobs()) {
      if (syn.put()) blobs_.insert(from_wire(blob).digest);
      if (syn.put() && client.role == wire::WORKER) made_by_workers_.insert(from_wire(blob).digest);
      if (has_blob(from_wire(blob))) continue;
      if (!made_by_workers_.contains(from_wire(blob).digest))
        throw Violation("a blob that a job refers to is gone");
      return outcome(Error(ErrorCode::not_found, "a later checkpoint has replaced it"));
    }
    if (!syn.put()) return outcome(std::nullopt);
    ask(wire::RecordUpload(), [=, this] {
      has_recorded_upload_ = true;
      outcome(std::nullopt);
    });
  });
}

Date SimulatedPool::date() {
  const Date founding = std::chrono::sys_days(std::chrono::year(2030) / 1 / 1);
  return founding + std::chrono::floor<std::chrono::seconds>(now() - Timeline::start) +
         date_offset_;
}

std::string SimulatedPool::make_secret() {
  std::string secret;
  append_big_endian<8>(secret, timeline_.number());
  return secret;
}

}  // namespace p2hp::simulation

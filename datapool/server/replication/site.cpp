#include "datapool/server/replication/site.hpp"

#include <fmt/format.h>

#include "datapool/server/replication/reign.hpp"
#include "datapool/server/store/berkeley_store.hpp"

namespace p2hp::replication {
namespace {

using datapool::StoreFailure;
using Election = ReplicatedEnvironment::Election;

constexpr const char* no_room = "this site's disk is full, so it takes no part until it has room";
constexpr unsigned most_failures = 3;
constexpr Duration pause_on_full_disk = 30s;

}  // namespace

Site::Site(EventLoop& loop, SiteLinks& links, Office& office, const fs::path& datapool,
           datapool::DiskReserve& reserve, const std::vector<wire::Endpoint>& others)
    : loop_(loop),
      links_(links),
      office_(office),
      folder_(datapool / records_folder),
      reserve_(reserve),
      memory_(datapool),
      roll_(office.picture().roll) {
  std::vector<wire::Endpoint> known(memory_->sites().begin(), memory_->sites().end());
  if (known.empty()) memory_.remember(others);
  known.insert(known.end(), others.begin(), others.end());
  links_.keep(known);
  thread_ = std::jthread([this](const std::stop_token& stop) {
    try {
      run(stop);
    } catch (const std::exception&) {
      loop_.post([error = std::current_exception()] { std::rethrow_exception(error); });
    }
    end_term();
  });
}

void Site::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::stop_source term = office_.current_term();
    const std::stop_callback end_with_process(stop, [&] { term.request_stop(); });
    bool lacks_room = false;
    try {
      serve_term(term.get_token());
    } catch (const StoreFailure& failure) {
      // A replica that cannot write a page panics, and the status does not say why.
      lacks_room = failure.disk_full() || reserve_.room() == 0;
      if (!lacks_room && ++failures_ == most_failures) throw;
      links_.log(LogLevel::error,
                 lacks_room ? fmt::format("{}: {}", no_room, failure.what()) : failure.what());
    } catch (const Error& error) {
      links_.log(LogLevel::error, error.what());  // of writing its memory, to a full disk perhaps
    }
    end_term();
    const Instant limit = Clock::now() + pause_on_full_disk;
    do {
      pause(stop);
    } while (lacks_room && reserve_.room() == 0 && Clock::now() < limit && !stop.stop_requested());
  }
}

/// What arrives meanwhile is dropped.
void Site::pause(const std::stop_token& stop) {
  const Instant end = Clock::now() + beat_interval;
  while (Clock::now() < end && !stop.stop_requested()) links_.take(end, stop);
}

void Site::serve_term(const std::stop_token& term) {
  environment_.emplace(folder_, reserve_, links_);
  links_.log(LogLevel::debug, "this site has opened its records as a replica");
  while (!term.stop_requested() && !term_.is_over) {
    const std::vector<SiteLinks::Arrival> arrivals = links_.take(next_look(), term);
    const Pulse::Step step(pulse_);
    const Instant now = Clock::now();
    Outcome outcome;
    for (const SiteLinks::Arrival& arrival : arrivals) receive(arrival, outcome);
    roll_.forget_silent(now);
    is_master() ? reign(outcome, now) : follow(outcome);
    if (now >= term_.next_beat) {
      term_.next_beat = now + beat_interval;
      beat();
    }
    publish();
    if (outcome.position != 0 && !master_.empty()) links_.tell(master_);
    links_.flush();
  }
}

Instant Site::next_look() const {
  const bool awaits_lease = master_.empty() && Clock::now() < term_.leased_until;
  return awaits_lease ? std::min(term_.next_beat, term_.leased_until) : term_.next_beat;
}

void Site::end_term() {
  office_.end_term();
  standing_.set_role(Standing::IDLE);
  standing_.clear_generation();
  standing_.clear_position();
  master_.clear();
  publish();
  environment_.reset();
  term_ = {};
}

void Site::give_up(const std::string& why) {
  if (!std::exchange(term_.is_over, true)) links_.log(LogLevel::warning, why);
}

void Site::receive(const SiteLinks::Arrival& arrival, Outcome& outcome) {
  if (!arrival.frame) return roll_.lose(arrival.from);
  const Standing& standing = arrival.frame->standing();
  if (!standing.group().empty() && !memory_->group().empty() &&
      standing.group() != memory_->group())
    return;
  roll_.hear(arrival.from, standing, arrival.when);
  if (standing.role() == Standing::MASTER) {
    const std::uint32_t before = standing_.generation();
    consider_master(arrival.from, standing);
    if (standing_.generation() != before) outcome.position = 0;
  }
  adjust_clock(arrival);
  if (!is_master() && arrival.from == master_ && arrival.frame->notes_size() > 0) {
    const bool had_room = std::exchange(term_.has_room, reserve_.make_room_to_write());
    if (had_room && !term_.has_room) links_.log(LogLevel::error, no_room);
    if (!term_.has_room) return;
  }
  for (const Note& note : arrival.frame->notes()) {
    if (!term_.is_over && accepts(arrival.from, note))
      environment_->process(arrival.from, note, outcome);
  }
  // A rollback or a copy changes the rows too, and the master confirms either with a commit.
  if (outcome.position != 0) term_.rows_are_stale = true;
}

void Site::consider_master(const std::string& site, const Standing& standing) {
  const std::uint32_t generation = standing.generation();
  if (generation < memory_->least_generation() ||
      (site == master_ && generation == standing_.generation()))
    return;
  if (is_master() || environment_->has_won())
    return give_up(site + " has become the master; this site goes on as a replica");
  if (find_row(standing.sites(), roll_.own()) == nullptr) {
    master_ = site;  // so that it can tell that it was removed
    return;
  }
  memory_.join(standing.group());
  memory_.refuse_masters_before(generation);
  master_ = site;
  if (generation != standing_.generation()) standing_.clear_position();
  standing_.set_generation(generation);
  term_.is_mid_sync = true;
  standing_.clear_failed_elections();
  links_.note("this site follows the master " + site);
}

bool Site::accepts(const std::string& from, const Note& note) {
  if (is_master()) return note.generation() == 0 && roll_.lists(from);
  if (note.generation() != 0) {
    return from == master_ && note.generation() == standing_.generation() &&
           note.generation() >= memory_->least_generation();
  }
  read_rows();
  return roll_.votes(from) && !term_.is_fresh;
}

/// A reading is late by the time that it took, so the highest one is the best. That one is let
/// slip a little at each beat, in case this PC's clock is the faster.
void Site::adjust_clock(const SiteLinks::Arrival& arrival) {
  const Standing& standing = arrival.frame->standing();
  if (!standing.has_clock() || (!master_.empty() && arrival.from != master_)) return;
  if (!clock_ || standing.clock() > clock_->reading_at(arrival.when))
    clock_.emplace(arrival.when, standing.clock());
}

void Site::read_rows() {
  if (!std::exchange(term_.rows_are_stale, false)) return;
  Rows rows;
  try {
    const auto store = datapool::open_for_reading(environment_->environment());
    datapool::Records records(*store);
    rows = records.all<record::Site>(datapool::Table::sites);
    term_.stored_generation =
        records.get<record::Number>(reign_key()).value_or(record::Number()).value();
  } catch (const StoreFailure&) {
    rows.clear();  // it has no records yet, or is copying them
  }
  set_rows(std::move(rows));
}

void Site::set_rows(Rows rows) {
  std::vector<wire::Endpoint> sites;
  for (const record::Site& row : rows) sites.push_back(row.endpoint());
  standing_.mutable_sites()->Assign(rows.begin(), rows.end());
  roll_.set_rows(std::move(rows));
  // Between logs of equal length Berkeley DB goes by priority, even if one is a later master's.
  const bool votes = roll_.votes(roll_.own());
  environment_->set_membership(roll_.voters() + !votes, votes ? 1 + term_.stored_generation : 0);
  if (sites.empty()) return;
  links_.keep(sites);
  memory_.remember(sites);
}

void Site::follow(const Outcome& outcome) {
  if (outcome.position != 0) {
    environment_->sync();
    standing_.set_position(outcome.position);
    term_.is_mid_sync = term_.is_fresh = false;
    term_.leased_until = Clock::now() + lease + lease / 50;
    failures_ = 0;
  }
  const Standing* const master = roll_.standing_of(master_);
  if (!master_.empty() && (master == nullptr || master->role() != Standing::MASTER)) {
    links_.log(LogLevel::warning, "lost the master " + std::exchange(master_, ""));
  }
  const Election election = environment_->look_at_election();
  term_.is_electing = election == Election::under_way;
  if (election == Election::failed && !std::exchange(term_.is_fresh, false)) {
    links_.log(LogLevel::debug, "the election has failed");
    standing_.set_failed_elections(standing_.failed_elections() + 1);
  }
  if (term_.is_over) return;
  if (election == Election::won && environment_->next_generation() == term_.promised)
    return take_office();
  if (environment_->has_won() && !term_.is_electing)
    return give_up("this site was chosen, but another election has begun since");
  if (master_.empty()) return seek_master();
  const bool keeps_up = term_.has_room && standing_.generation() == master->generation();
  standing_.set_role(keeps_up ? Standing::FOLLOWER : Standing::IDLE);
}

void Site::seek_master() {
  term_.is_mid_sync = term_.is_mid_sync || environment_->is_outdated();
  term_.rows_are_stale = term_.rows_are_stale || term_.is_mid_sync;
  read_rows();
  const bool votes = roll_.votes(roll_.own());
  const bool is_alone = votes && roll_.voters() == 1;
  if (term_.is_mid_sync && roll_.lists(roll_.own()))
    return give_up("the master went while this site was catching up with it");
  if (term_.is_fresh && !is_alone && !term_.is_electing && roll_.lists(roll_.own()))
    environment_->sit_out_lease();
  const bool is_free = Clock::now() >= term_.leased_until;
  if (is_alone && is_free && !term_.is_electing) return take_office();
  const bool can_vote = is_free && !term_.is_fresh && !environment_->has_won() &&
                        (votes || (roll_.lists(roll_.own()) && roll_.is_asked_to_vote()));
  standing_.set_role(can_vote ? Standing::CANDIDATE : Standing::IDLE);
  if (can_vote && !term_.is_electing && (!votes || roll_.has_majority(wants_master))) vote();
}

void Site::vote() {
  standing_.set_failed_elections(std::max(standing_.failed_elections(), roll_.failed_elections()));
  publish();
  const Duration phase = election_phase(standing_.failed_elections());
  environment_->begin_election(phase, [this](std::uint32_t generation) {
    memory_.refuse_masters_before(term_.promised = generation);
    links_.log(LogLevel::debug, "this site votes for generation " + std::to_string(generation));
  });
}

void Site::take_office() {
  const std::uint32_t generation = environment_->next_generation();
  memory_.join(random_secret());
  memory_.refuse_masters_before(generation);
  master_ = roll_.own();
  standing_.set_role(Standing::MASTER);
  standing_.set_generation(generation);
  standing_.clear_position();
  standing_.clear_failed_elections();
  publish();
  environment_->become_master();
  term_.gathers_until = Clock::now() + gathering_limit;
  office_.offer(*environment_);
  links_.note("this site is the master");
}

void Site::reign(const Outcome& outcome, Instant now) {
  office_.take_rows([this](Rows rows) {
    set_rows(std::move(rows));
    publish();
  });
  standing_.set_position(environment_->last_commit());
  const std::uint32_t generation = standing_.generation();
  if (const auto refuser = roll_.find_refuser(generation))
    return give_up(*refuser + " has voted for another master, so this site steps down");
  if (outcome.has_rival) return give_up("there is a later master, so this site steps down");
  if (roll_.has_majority([&](const Standing& site) { return follows(site, generation); })) {
    term_.gathers_until = {};
  } else if (now >= term_.gathers_until) {
    give_up("no majority of the sites follows this master, so it steps down");
  }
}

void Site::beat() {
  if (is_master()) {
    environment_->renew_lease();
    if (const auto clock = office_.ledgers_clock()) {
      clock_ = clock;
      failures_ = 0;
    }
  } else {
    read_rows();
    reserve_.room() > 0 ? reserve_.refill_ballast() : reserve_.drop_ballast();
    const Instant now = Clock::now();
    if (clock_ && standing_.role() == Standing::FOLLOWER)
      clock_.emplace(now, clock_->reading_at(now) - 1);
  }
  const Standing* const master = is_master() ? &standing_ : roll_.standing_of(master_);
  term_.recent_positions.push_back(master != nullptr ? master->position() : 0);
  if (std::ssize(term_.recent_positions) > 1s / beat_interval) term_.recent_positions.pop_front();
  if (clock_ && term_.has_room) memory_.remember(*clock_);
  environment_->remove_old_logs();
}

void Site::publish() {
  standing_.set_group(memory_->group());
  standing_.set_least_generation(memory_->least_generation());
  links_.stand(standing_, clock_, office_.current_term().get_token());
  if (std::exchange(told_role_, standing_.role()) != standing_.role()) links_.tell("");
  office_.show({roll_, standing_, master_, term_.recent_positions.front(),
                environment_ ? environment_->environment()->log_file_bytes() : 0,
                clock_ ? clock_ : memory_.clock()});
}

}  // namespace p2hp::replication

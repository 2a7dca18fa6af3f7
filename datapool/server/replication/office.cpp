#include "datapool/server/replication/office.hpp"

namespace p2hp::replication {

Office::Office(const std::string& own, std::function<void(bool)> changed)
    : changed_(std::move(changed)), picture_{Roll(own)} {}

datapool::SitesView Office::view() const {
  const std::scoped_lock lock(mutex_);
  const auto& [roll, standing, master, settled, log_file_bytes, clock] = picture_;
  datapool::SitesView view = roll.view(standing,
                                       is_open_        ? roll.own()
                                       : is_abandoned_ ? ""
                                                       : master,
                                       settled, log_file_bytes);
  view.is_master = is_open_;
  view.hangs = is_abandoned_;
  return view;
}

Office::Picture Office::picture() const {
  const std::scoped_lock lock(mutex_);
  return picture_;
}

bool Office::abandon() {
  std::unique_lock lock(mutex_);
  if (picture_.standing.role() != Standing::MASTER || is_abandoned_) return false;
  std::stop_source ending = term_;
  is_abandoned_ = true;
  is_open_ = false;
  announce();
  lock.unlock();
  ending.request_stop();
  return true;
}

std::stop_source Office::current_term() const {
  const std::scoped_lock lock(mutex_);
  return term_;
}

std::stop_source Office::await_term(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  moved_.wait(lock, stop, [this] { return !term_.stop_requested(); });
  return term_;
}

void Office::show(Picture picture) {
  {
    const std::scoped_lock lock(mutex_);
    picture_ = std::move(picture);
    announce();
  }
  moved_.notify_all();
}

void Office::offer(ReplicatedEnvironment& environment) {
  const std::scoped_lock lock(mutex_);
  offered_ = &environment;
  moved_.notify_all();
}

void Office::take_rows(const std::function<void(Rows)>& adopt) {
  std::unique_lock lock(mutex_);
  if (!new_rows_) return;
  Rows rows = *new_rows_;
  lock.unlock();
  adopt(std::move(rows));
  lock.lock();
  new_rows_.reset();
  moved_.notify_all();
}

std::optional<PoolClock> Office::ledgers_clock() const {
  const std::scoped_lock lock(mutex_);
  return ledgers_clock_;
}

void Office::end_term() {
  std::unique_lock lock(mutex_);
  std::stop_source ending = term_;
  lock.unlock();
  ending.request_stop();
  lock.lock();
  offered_ = nullptr;
  moved_.wait(lock, [this] { return !is_held_; });
  new_rows_.reset();
  ledgers_clock_.reset();
  term_ = {};
  is_abandoned_ = false;
  moved_.notify_all();
}

ReplicatedEnvironment& Office::await_offer(const std::stop_token& term) {
  std::unique_lock lock(mutex_);
  moved_.wait(lock, term, [this] { return offered_ != nullptr; });
  if (term.stop_requested()) throw Deposed();
  is_held_ = true;
  return *offered_;
}

void Office::open(const std::optional<PoolClock>& clock) {
  const std::scoped_lock lock(mutex_);
  ledgers_clock_ = clock;
  is_open_ = !term_.stop_requested() && !is_abandoned_;
  announce();
}

void Office::leave() {
  const std::scoped_lock lock(mutex_);
  is_held_ = false;
  is_open_ = false;
  announce();
  moved_.notify_all();
}

void Office::await_majority(std::uint64_t position, Instant limit, const std::stop_token& term) {
  std::unique_lock lock(mutex_);
  const bool confirmed = moved_.wait_until(lock, term, limit, [&] {
    return picture_.roll.has_majority([&](const Standing& site) {
      return follows(site, picture_.standing.generation()) && site.position() >= position;
    });
  });
  if (!confirmed || term.stop_requested()) throw Deposed();
}

void Office::hand_over(Rows rows, const std::function<void()>& wake, const std::stop_token& term) {
  std::unique_lock lock(mutex_);
  new_rows_ = std::move(rows);
  wake();
  if (!moved_.wait(lock, term, [this] { return !new_rows_; })) throw Deposed();
}

void Office::announce() {
  const Standing* const master = picture_.roll.standing_of(picture_.master);
  std::string news = picture_.master + (is_open_ ? '+' : is_abandoned_ ? '!' : '-');
  for (const record::Site& row : (master != nullptr ? *master : picture_.standing).sites())
    row.AppendToString(&news);
  if (news == announced_) return;
  announced_ = std::move(news);
  changed_(is_open_);
}

}  // namespace p2hp::replication

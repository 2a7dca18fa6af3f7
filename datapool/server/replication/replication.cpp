#include "datapool/server/replication/replication.hpp"

#include "datapool/server/replication/reign.hpp"
#include "datapool/server/replication/site.hpp"
#include "datapool/server/store/berkeley_store.hpp"

namespace p2hp::datapool {

using replication::Deposed;
using Step = replication::Pulse::Step;

class Replication::Parts final : public Store {
 public:
  Parts(Network& network, const fs::path& folder, DiskReserve& reserve, const wire::Endpoint& own,
        const std::vector<wire::Endpoint>& others, std::function<void(bool)> changed)
      : loop_(network.loop()),
        folder_(folder),
        reserve_(reserve),
        links_(network, own),
        office_(own.name(), std::move(changed)),
        watch_(loop_, [this] { watch_disk(); }) {
    const fs::path records = folder / replication::records_folder;
    if (!replication::is_site(folder) && (others.empty() || fs::exists(records))) {
      store_ = open_for_writing(
          std::make_shared<Environment>(records, reserve, Environment::Kind::lone));
      if (rows().empty()) {
        office_.open(std::nullopt);
        return;
      }
    }
    become_site(others);
  }

  SitesView view() const { return office_.view(); }

  void as_master(const std::stop_token& stop, const std::function<void(const Reign&)>& serve) {
    term_ = office_.await_term(stop);
    const std::stop_callback end_with_process(stop, [this] { term_.request_stop(); });
    try {
      if (site_) take_office();
      serve({term_.get_token(), office_.picture().clock,
             [this](const std::optional<PoolClock>& clock) { office_.open(clock); }});
    } catch (const Deposed&) {
      return leave_office();
    } catch (const StoreFailure& failure) {
      leave_office();
      if (!failure.disk_full() || !site_) throw;
      return links_.log(LogLevel::error, failure.what());
    } catch (const std::exception&) {
      leave_office();
      throw;
    }
    leave_office();
  }

  void begin() override {
    const Step step(pulse_);
    store_->begin();
    ++depth_;
  }

  void commit() override {
    --depth_;
    {
      const Step step(pulse_);
      store_->commit();
    }
    if (depth_ > 0 || !site_) return;
    confirm();
    if (sites_changed_ && !is_leaving_) adopt_rows();
  }

  void abort() override {
    const Step step(pulse_);
    if (depth_ > 0) --depth_;
    store_->abort();
  }

  void sync() override {
    const Step step(pulse_);
    store_->sync();
  }

  void maintain() override {
    const Step step(pulse_);
    if (is_leaving_) throw Deposed();
    store_->maintain();
    if (site_ || !std::exchange(sites_changed_, false) || rows().empty()) return;
    store_->sync();
    become_site({});
    take_office();
  }

  std::optional<std::string> get(std::string_view key) override {
    const Step step(pulse_);
    return store_->get(key);
  }

  void put(std::string_view key, std::string_view value) override {
    const Step step(pulse_);
    if (is_row(key)) {
      record::Site row;
      check_change(key, row.ParseFromArray(value.data(), int(value.size())) && row.votes());
    }
    store_->put(key, value);
  }

  void erase(std::string_view key) override {
    const Step step(pulse_);
    if (is_row(key)) check_change(key, false);
    store_->erase(key);
  }

  void scan(std::string_view prefix, std::string_view from, const Visitor& visit) override {
    const Step step(pulse_);
    store_->scan(prefix, from, [&](std::string_view key, std::string_view value) {
      const Step each(pulse_);
      return visit(key, value);
    });
  }

 private:
  static bool is_row(std::string_view key) { return key.starts_with(char(Table::sites)); }
  replication::Rows rows() { return Records(*store_).all<record::Site>(Table::sites); }

  void become_site(const std::vector<wire::Endpoint>& others) {
    replication::mark_as_site(folder_);
    store_.reset();
    site_.emplace(loop_, links_, office_, folder_, reserve_, others);
    loop_.post([this] { watch_disk(); });
  }

  /// On the loop, whose heartbeats would otherwise keep a master with a hung disk in office.
  void watch_disk() {
    watch_.ring_by(Clock::now() + 1s);
    const Duration stuck = 1s * std::max(pulse_.look(), site_->pulse().look());
    if (stuck < replication::commit_limit || !office_.abandon()) return;
    links_.log(LogLevel::error, "this site's disk does not answer, so it steps down as the master");
  }

  /// With its first commit confirmed, all that earlier masters committed is on a majority too.
  void take_office() {
    environment_ = &office_.await_offer(term_.get_token());
    const Step step(pulse_);
    store_ = open_for_writing(environment_->environment());
    record::Number generation;
    generation.set_value(office_.picture().standing.generation());
    begin();
    Records(*this).put(replication::reign_key(), generation);
    commit();
  }

  void leave_office() {
    if (!site_) return;
    const Step step(pulse_);
    term_.request_stop();
    store_.reset();
    environment_ = nullptr;
    depth_ = 0;
    sites_changed_ = is_leaving_ = false;
    changing_.clear();
    office_.leave();
  }

  /// A follower's grant of the lease comes with its word that it has synced, so the check that
  /// follows seldom waits.
  void confirm() {
    const Instant limit = Clock::now() + replication::commit_limit;
    sync();
    do {
      office_.await_majority(environment_->last_commit(), limit, term_.get_token());
      const Step step(pulse_);
      if (store_->holds_lease(replication::reign_key())) return;
    } while (Clock::now() < limit);
    throw Deposed();
  }

  /// Any majority before a change of one voter shares a site with any majority after it.
  void check_change(std::string_view key, bool will_vote) {
    const std::string name(key.substr(1, key.size() - 2));
    const replication::Office::Picture now = office_.picture();
    sites_changed_ = true;
    if (will_vote == (site_ ? now.roll.votes(name) : name == now.roll.own())) return;
    if (!changing_.empty() && changing_ != name)
      throw Error(ErrorCode::unavailable, "another site is just being added or removed");
    now.roll.check_change(name, will_vote, now.standing.generation());
    changing_ = name;
  }

  void adopt_rows() {
    replication::Rows committed = rows();
    const record::Site* const own = replication::find_row(committed, office_.picture().roll.own());
    // The answer goes out before it steps down.
    is_leaving_ = own == nullptr || !own->votes();
    if (is_leaving_) return;
    office_.hand_over(std::move(committed), [this] { links_.wake(); }, term_.get_token());
    sites_changed_ = false;
    changing_.clear();
  }

  EventLoop& loop_;
  const fs::path folder_;
  DiskReserve& reserve_;
  replication::SiteLinks links_;
  replication::Office office_;
  std::optional<replication::Site> site_;
  replication::Pulse pulse_;  // the writer's
  EventLoop::Timer watch_;

  std::stop_source term_;
  replication::ReplicatedEnvironment* environment_ = nullptr;
  std::unique_ptr<LeasedStore> store_;
  unsigned depth_ = 0;
  bool sites_changed_ = false;
  std::string changing_;  // the site whose vote this batch gives or takes
  bool is_leaving_ = false;
};

Replication::Replication(Network& network, const fs::path& folder, DiskReserve& reserve,
                         const wire::Endpoint& own, const std::vector<wire::Endpoint>& others,
                         std::function<void(bool)> changed)
    : parts_(std::make_unique<Parts>(network, folder, reserve, own, others, std::move(changed))) {}

Replication::~Replication() = default;

SitesView Replication::view() const {
  return parts_->view();
}

Store& Replication::store() {
  return *parts_;
}

void Replication::as_master(const std::stop_token& stop,
                            const std::function<void(const Reign&)>& serve) {
  parts_->as_master(stop, serve);
}

}  // namespace p2hp::datapool

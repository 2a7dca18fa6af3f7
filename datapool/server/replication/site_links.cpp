#include "datapool/server/replication/site_links.hpp"

#include "datapool/server/replication/timing.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::replication {
namespace {

constexpr std::size_t frame_bytes = 256 * limits::kibibyte;
constexpr std::size_t most_inbox_bytes = 64 * limits::mebibyte;

}  // namespace

SiteLinks::SiteLinks(Network& network, wire::Endpoint own)
    : Port(network, wire::DATAPOOL, true, Service::Channel::sites),
      loop_(network.loop()),
      own_(std::move(own)),
      timer_(loop_, [this] { beat(); }) {
  // Even its first frame must say where it is, or nobody would dial it.
  stand({}, std::nullopt, {});
}

void SiteLinks::keep(const std::vector<wire::Endpoint>& sites) {
  const std::scoped_lock lock(mutex_);
  const std::size_t lines_before = lines_.size();
  for (auto& [name, line] : lines_) line.is_kept = false;
  for (const wire::Endpoint& site : sites) {
    if (site.name() == own_.name()) continue;
    Line& line = lines_[site.name()];
    line.is_kept = true;
    if (!line.said_addresses) line.addresses = addresses_in(site);
  }
  if (!std::exchange(is_open_, true) || lines_.size() > lines_before)
    loop_.post([this] { beat(); });
}

void SiteLinks::stand(Standing standing, const std::optional<PoolClock>& clock,
                      std::stop_token term) {
  *standing.mutable_addresses() = own_.addresses();
  const std::scoped_lock lock(mutex_);
  standing_ = std::move(standing);
  clock_ = clock;
  term_ = std::move(term);
}

void SiteLinks::add(const std::string& to, Note&& note) {
  const std::size_t bytes = note.control().size() + note.body().size();
  const Instant now = Clock::now();
  const std::scoped_lock lock(mutex_);
  for (auto& [name, line] : lines_) {
    if ((to.empty() ? !line.is_kept : name != to) || now - line.heard > lease) continue;
    *line.unsent.add_notes() = note;
    if ((line.unsent_bytes += bytes) >= frame_bytes) send_frame(name, line);
  }
}

void SiteLinks::flush() {
  const std::scoped_lock lock(mutex_);
  for (auto& [name, line] : lines_) {
    if (line.unsent_bytes > 0) send_frame(name, line);
  }
}

void SiteLinks::tell(const std::string& to) {
  const std::scoped_lock lock(mutex_);
  for (auto& [name, line] : lines_) {
    if (to.empty() || name == to) send_frame(name, line);
  }
}

/// Posting under the lock keeps frames in order.
void SiteLinks::send_frame(const std::string& to, Line& line) {
  Frame& frame = line.unsent;
  frame.set_to(to);
  *frame.mutable_standing() = standing_;
  if (term_.stop_requested()) frame.mutable_standing()->set_role(Standing::IDLE);
  if (clock_) frame.mutable_standing()->set_clock(clock_->reading_at(Clock::now()));
  loop_.post([this, to, message = enclose(frame)]() mutable {
    if (const auto uplink = uplinks_.find(to); uplink != uplinks_.end())
      uplink->second.send(std::move(message), *this);
  });
  frame.clear_notes();
  line.unsent_bytes = 0;
}

std::vector<SiteLinks::Arrival> SiteLinks::take(Instant until, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  arrived_.wait_until(lock, stop, until, [this] { return woken_ || !inbox_.empty(); });
  woken_ = false;
  inbox_bytes_ = 0;
  return std::exchange(inbox_, {});
}

void SiteLinks::wake() {
  const std::scoped_lock lock(mutex_);
  woken_ = true;
  arrived_.notify_one();
}

void SiteLinks::on_message(const Link& from, wire::Message&& message) {
  const std::string& name = from.peer.name;
  Frame frame;
  if (from.peer.role != wire::DATAPOOL) return close(from.id, not_allowed(from.peer, message));
  if (!holds<Frame>(message) || !frame.ParseFromString(message.enclosed().body()))
    return close(from.id, unexpected(message));
  std::unique_lock lock(mutex_);
  if (!is_open_ || frame.to() != own_.name() || name == own_.name()) {
    lock.unlock();
    return close(from.id, Error(ErrorCode::unavailable, "it is not that site of the Datapool"));
  }
  Line& line = lines_[name];
  line.heard = Clock::now();
  line.addresses = addresses_in(frame.standing());
  line.said_addresses = true;
  inbox_bytes_ += message.enclosed().body().size();
  if (inbox_bytes_ > most_inbox_bytes) frame.clear_notes();
  inbox_.push_back({name, line.heard, std::move(frame)});
  lock.unlock();
  arrived_.notify_one();

  const LinkId earlier = std::exchange(incoming_[name], from.id);
  if (earlier == from.id) return;
  close(earlier, std::nullopt);
  // It has just come back, so the pause before the next dial is cut short.
  if (const auto uplink = uplinks_.find(name);
      uplink != uplinks_.end() && !uplink->second.is_open())
    uplinks_.erase(uplink);
  beat();
}

void SiteLinks::on_link_lost(LinkId link, const Error&) {
  const Instant now = Clock::now();
  for (auto& [name, uplink] : uplinks_) uplink.lost(now, link);
  for (auto& [name, incoming] : incoming_) {
    if (incoming != link) continue;
    incoming = LinkId::none;
    const std::scoped_lock lock(mutex_);
    inbox_.push_back({name, now, std::nullopt});
    arrived_.notify_one();
  }
}

void SiteLinks::beat() {
  const Instant now = Clock::now();
  timer_.ring_by(now + beat_interval);
  const std::scoped_lock lock(mutex_);
  for (auto next = lines_.begin(); next != lines_.end();) {
    auto& [name, line] = *next;
    const auto seed = std::uint64_t(now.time_since_epoch().count());
    Uplink& uplink = uplinks_.try_emplace(name, wire::DATAPOOL, seed).first->second;
    if (!line.is_kept && now - line.heard > silence_limit) {
      uplink.hang_up(*this);
      uplinks_.erase(name);
      next = lines_.erase(next);
      continue;
    }
    wire::Endpoint target;
    target.mutable_addresses()->Add(line.addresses.begin(), line.addresses.end());
    uplink.aim(line.addresses.empty() ? std::nullopt : std::optional(target), *this);
    uplink.dial_if_due(now, *this);
    send_frame(name, line);
    ++next;
  }
}

}  // namespace p2hp::replication

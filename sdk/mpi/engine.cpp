#include "sdk/mpi/engine.hpp"

#include <p2hp/error.hpp>

#include <algorithm>
#include <cstring>
#include <utility>

#include "fdtp/slot/rank_door.hpp"

namespace p2hp::mpi {
namespace {

using Kind = Label::Kind;

bool accepts(const Envelope& wanted, const Envelope& message) {
  return wanted.context == message.context &&
         (wanted.peer == Envelope::any || wanted.peer == message.peer) &&
         (wanted.tag == Envelope::any || wanted.tag == message.tag);
}

void expect_of(int rank, bool holds) {
  if (holds) return;
  throw Error(ErrorCode::protocol,
              "rank " + std::to_string(rank) +
                  " sent something that is no MPI message; build all ranks with one p2hp-mpicc");
}

template <typename Item>
Item pop(std::deque<Item>& queue) {
  Item first = std::move(queue.front());
  queue.pop_front();
  return first;
}

}  // namespace

Bounds Bounds::for_gang(int ranks) {
  constexpr std::size_t mebibyte = 1 << 20;
  const std::size_t window = std::clamp(128 * mebibyte / ranks, mebibyte, 32 * mebibyte);
  return {.piece = rank_door::longest_piece - sizeof(Label),
          .eager = std::min(window / 4, mebibyte),
          .window = window};
}

Engine::Engine(int ranks, Bounds bounds)
    : bounds_(bounds), peers_(ranks, Peer{.credit = bounds.window}) {}

// Sending

std::shared_ptr<const Transfer> Engine::send(Envelope to, std::string_view bytes,
                                             bool synchronous) {
  auto send = std::make_shared<Send>();
  send->envelope = to;
  send->size = bytes.size();
  send->bytes = bytes;
  send->number = peers_[to.peer].sends++;
  send->synchronous = synchronous;
  starting_.push_back(send);
  return send;
}

std::uint32_t Engine::price(const Send& send) const {
  return std::min(send.bytes.size(), bounds_.eager) + Bounds::overhead;
}

std::size_t Engine::allowance(const Send& send) const {
  if (send.matched) return send.bytes.size();
  return send.prepaid ? std::min(send.bytes.size(), bounds_.eager) : 0;
}

bool Engine::needs_match(const Send& send) const {
  return send.synchronous || !send.prepaid || send.size > bounds_.eager;
}

bool Engine::try_to_prepay(Send& send) {
  std::size_t& credit = peers_[send.envelope.peer].credit;
  send.prepaid = credit >= price(send);
  if (send.prepaid) credit -= price(send);
  return send.prepaid;
}

Label Engine::start_label(const std::shared_ptr<Send>& send) {
  Peer& peer = peers_[send->envelope.peer];
  if (!try_to_prepay(*send)) peer.unpaid.push_back(send);
  const bool awaits_match = needs_match(*send);
  if (awaits_match) peer.awaiting_match[send->number] = send;
  return {.kind = Kind::start,
          .awaits_match = awaits_match,
          .tag = send->envelope.tag,
          .credit = send->prepaid ? price(*send) : 0,
          .message = send->number,
          .context = send->envelope.context,
          .size = send->size};
}

std::optional<Engine::Piece> Engine::next_piece() {
  if (!notices_.empty()) return pop(notices_);
  if (starting_.empty() && streaming_.empty()) return std::nullopt;

  const bool starts = !starting_.empty();
  std::shared_ptr<Send> send = pop(starts ? starting_ : streaming_);
  const Label label =
      starts ? start_label(send) : Label{.kind = Kind::more, .message = send->number};
  const std::size_t size = std::min(allowance(*send) - send->written, bounds_.piece);
  return Piece{send->envelope.peer, label, send->bytes.substr(send->written, size), send};
}

void Engine::on_written(const Piece& piece) {
  if (!piece.send) {
    --unwritten_notices_;
    return;
  }
  piece.send->written += piece.bytes.size();
  piece.send->queued = false;
  advance(piece.send);
}

void Engine::advance(const std::shared_ptr<Send>& send) {
  if (send->queued) return;
  if (send->written < allowance(*send)) {
    send->queued = true;
    streaming_.push_back(send);
  } else if (send->written == send->size) {
    send->done = send->matched || (send->prepaid && !send->synchronous);
  }
}

void Engine::on_matched(int from, std::uint32_t message) {
  Peer& peer = peers_[from];
  const auto entry = peer.awaiting_match.extract(message);
  expect_of(from, !entry.empty());
  const std::shared_ptr<Send>& send = entry.mapped();
  if (!send->prepaid) peer.unpaid.erase(std::ranges::find(peer.unpaid, send));
  send->matched = true;
  advance(send);
}

void Engine::on_unwanted(int from, std::uint32_t message) {
  const auto found = peers_[from].awaiting_match.find(message);
  expect_of(from, found != peers_[from].awaiting_match.end());
  found->second->unwanted = needs_match(*found->second);  // credit may have come since its start
}

/// A send that found no credit gets it late. Otherwise a program that counts on small sends being
/// buffered would hang now and then, after a burst.
void Engine::on_refund(int from, std::size_t credit) {
  Peer& peer = peers_[from];
  peer.credit += credit;
  expect_of(from, peer.credit <= bounds_.window);
  while (!peer.unpaid.empty() && try_to_prepay(*peer.unpaid.front())) {
    const std::shared_ptr<Send>& send = peer.unpaid.front();
    notify(from, {.kind = Kind::prepay, .credit = price(*send), .message = send->number});
    advance(send);
    peer.unpaid.pop_front();
  }
}

// Receiving

std::shared_ptr<const Transfer> Engine::receive(Envelope from, std::span<char> buffer) {
  auto receive = std::make_shared<Receive>();
  receive->envelope = from;
  receive->buffer = buffer;
  const auto found = std::ranges::find_if(
      unexpected_, [&](const Arrival* arrival) { return accepts(from, arrival->envelope); });
  if (found == unexpected_.end()) {
    receive->awaits_message = true;
    posted_.push_back(receive);
    return receive;
  }
  Arrival& arrival = **found;
  unexpected_.erase(found);
  match(arrival, receive);
  const std::string held = std::exchange(arrival.held, {});
  arrival.arrived = 0;
  take(arrival, held);
  return receive;
}

std::optional<Transfer> Engine::probe(Envelope from) const {
  for (const Arrival* arrival : unexpected_) {
    if (accepts(from, arrival->envelope)) {
      return Transfer{.envelope = arrival->envelope, .size = arrival->start.size};
    }
  }
  return std::nullopt;
}

void Engine::on_piece(int from, std::string_view piece) {
  Label label;
  expect_of(from, piece.size() >= sizeof(label));
  std::memcpy(&label, piece.data(), sizeof(label));
  on_piece(from, label, piece.substr(sizeof(label)));
}

void Engine::on_piece(int from, const Label& label, std::string_view bytes) {
  expect_of(from, from >= 0 && from < std::ssize(peers_));
  switch (label.kind) {
    case Kind::start:
      return on_start(from, label, bytes);
    case Kind::more: {
      const auto found = peers_[from].arrivals.find(label.message);
      expect_of(from, found != peers_[from].arrivals.end());
      return take(found->second, bytes);
    }
    case Kind::prepay:
      return on_prepay(from, label);
    case Kind::matched:
      return on_matched(from, label.message);
    case Kind::refund:
      return on_refund(from, label.credit);
    case Kind::waiting:
      peers_[from].has_asked = true;
      if (has_finished_) notify(from, {.kind = Kind::finished});
      return;
    case Kind::finished:
      peers_[from].has_finished = true;
      return;
    case Kind::unwanted:
      return on_unwanted(from, label.message);
  }
  expect_of(from, false);
}

void Engine::on_start(int from, const Label& label, std::string_view bytes) {
  expect_of(from, label.tag >= 0);
  const Envelope envelope{label.context, from, label.tag};
  const auto [entry, is_new] =
      peers_[from].arrivals.try_emplace(label.message, Arrival{envelope, label});
  expect_of(from, is_new);
  Arrival& arrival = entry->second;
  const auto found = std::ranges::find_if(
      posted_, [&](const auto& receive) { return accepts(receive->envelope, envelope); });
  if (found == posted_.end()) {
    unexpected_.push_back(&arrival);
    if (has_finished_) turn_down(arrival);
  } else {
    match(arrival, std::move(*found));
    posted_.erase(found);
  }
  take(arrival, bytes);
}

void Engine::on_prepay(int from, const Label& label) {
  const auto found = peers_[from].arrivals.find(label.message);
  if (found == peers_[from].arrivals.end() || found->second.receive) {
    refund(from, label.credit);  // it crossed our `matched`
  } else {
    found->second.start.credit = label.credit;
  }
}

void Engine::match(Arrival& arrival, std::shared_ptr<Receive> receive) {
  const int sender = arrival.envelope.peer;
  receive->envelope = arrival.envelope;
  receive->size = arrival.start.size;
  receive->awaits_message = false;
  arrival.receive = std::move(receive);
  if (arrival.start.awaits_match) {
    notify(sender, {.kind = Kind::matched, .message = arrival.start.message});
  }
  refund(sender, arrival.start.credit);
}

/// May destroy the arrival.
void Engine::take(Arrival& arrival, std::string_view bytes) {
  const int sender = arrival.envelope.peer;
  expect_of(sender, bytes.size() <= arrival.start.size - arrival.arrived);
  const std::uint64_t offset = std::exchange(arrival.arrived, arrival.arrived + bytes.size());
  if (!arrival.receive) {
    const std::size_t prepaid = std::min<std::uint64_t>(arrival.start.size, bounds_.eager);
    expect_of(sender, bytes.empty() || (arrival.start.credit > 0 && arrival.arrived <= prepaid));
    if (!bytes.empty()) arrival.held.reserve(prepaid);
    arrival.held += bytes;
    return;
  }
  const std::span<char> buffer = arrival.receive->buffer;
  if (offset < buffer.size()) bytes.copy(&buffer[offset], buffer.size() - offset);
  if (arrival.arrived == arrival.start.size) {
    arrival.receive->done = true;
    const std::uint32_t message = arrival.start.message;
    peers_[sender].arrivals.erase(message);
  }
}

void Engine::refund(int to, std::size_t credit) {
  std::size_t& owed = peers_[to].owed;
  owed += credit;
  if (owed < bounds_.window / 4) return;
  notify(to, {.kind = Kind::refund, .credit = static_cast<std::uint32_t>(std::exchange(owed, 0))});
}

void Engine::notify(int to, const Label& label) {
  notices_.push_back({to, label});
  ++unwritten_notices_;
}

// The end

/// Only ranks that wait for each other ask, so that a gang's end costs no message for every pair.
bool Engine::has_finished(int rank) {
  if (!std::exchange(peers_[rank].was_asked, true)) notify(rank, {.kind = Kind::waiting});
  return peers_[rank].has_finished;
}

void Engine::finish() {
  has_finished_ = true;
  for (int rank = 0; rank < std::ssize(peers_); ++rank) {
    if (peers_[rank].has_asked) notify(rank, {.kind = Kind::finished});
  }
  for (const Arrival* arrival : unexpected_) turn_down(*arrival);
}

/// `finished` cannot stand for this, since a receive whose request was freed still takes a message.
void Engine::turn_down(const Arrival& arrival) {
  if (!arrival.start.awaits_match) return;
  notify(arrival.envelope.peer, {.kind = Kind::unwanted, .message = arrival.start.message});
}

std::size_t Engine::held_bytes() const {
  std::size_t total = 0;
  for (const Arrival* arrival : unexpected_) total += arrival->held.size();
  return total;
}

}  // namespace p2hp::mpi

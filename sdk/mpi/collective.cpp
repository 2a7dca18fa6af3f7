#include "sdk/mpi/collective.hpp"

#include <bit>
#include <climits>
#include <cstring>

#include "fdtp/values/frames.hpp"

namespace p2hp::mpi {
namespace {

/// A bundle is blocks, each after its size, since a leader is not told its members' counts. Two
/// bundles joined are a bundle.
constexpr std::size_t size_bytes = 8;

void add_to_bundle(std::string& bundle, std::span<const char> block) {
  append_big_endian<size_bytes>(bundle, block.size());
  bundle.append(block.data(), block.size());
}

std::string bundle_for(const std::vector<int>& ranks, const Blocks& blocks) {
  std::string bundle;
  for (const int rank : ranks) add_to_bundle(bundle, blocks[rank]);
  return bundle;
}

std::string_view take_block(std::string_view& bundle) {
  if (bundle.size() < size_bytes ||
      read_big_endian<size_bytes>(bundle) > bundle.size() - size_bytes) {
    throw Error(ErrorCode::invalid, "the ranks do not agree on the root");
  }
  const std::string_view block = bundle.substr(size_bytes, read_big_endian<size_bytes>(bundle));
  bundle.remove_prefix(size_bytes + block.size());
  return block;
}

int tag_for(std::string_view call) {
  unsigned hash = 0;  // not std::hash, which may differ between two builds
  for (const unsigned char letter : call) hash = hash * 31 + letter;
  return static_cast<int>(hash & INT_MAX);
}

/// A message of a call with a root may be left over from one that this rank has made too.
Error out_of_step(int peer, int its_tag) {
  const std::string rank = "rank " + std::to_string(peer);
  for (const char* call :
       {"MPI_Bcast", "MPI_Reduce", "MPI_Gather", "MPI_Gatherv", "MPI_Scatter", "MPI_Scatterv"}) {
    if (tag_for(call) != its_tag) continue;
    return {ErrorCode::invalid,
            rank + " has made an " + call +
                " that this rank made with another root, or not at all; all ranks must make "
                "collective calls in one order and with one root"};
  }
  return {ErrorCode::invalid,
          rank + " is in another collective call; all ranks must make them in one order"};
}

/// Leaves `left op right` in `right`, where nothing on the right counts for nothing.
void prepend(Operand& left, std::optional<Operand>& right, const Reduction& reduction) {
  if (right) {
    reduction.combine(left, *right);
  } else {
    right = left;
  }
}

}  // namespace

Collective::Collective(Messenger& messenger, const Communicator& communicator,
                       std::string_view call)
    : messenger_(messenger),
      communicator_(communicator),
      rank_(communicator.rank),
      tag_(tag_for(call)) {}

// Teams

Collective::Ranks Collective::Teams::leaders() const {
  Ranks leaders;
  for (const Ranks& team : all) leaders.push_back(team.front());
  return leaders;
}

Collective::Teams Collective::domains_from(int root) const {
  Teams teams;
  std::vector<int> domains;
  for (int step = 0; step < communicator_.size(); ++step) {
    const int rank = (root + step) % communicator_.size();
    const int domain = communicator_.domains[rank];
    const std::size_t index = std::ranges::find(domains, domain) - domains.begin();
    if (index == domains.size()) {
      domains.push_back(domain);
      teams.all.emplace_back();
    }
    teams.all[index].push_back(rank);
    if (rank == rank_) teams.own_index = index;
  }
  return teams;
}

Collective::Teams Collective::runs() const {
  Teams teams;
  const std::vector<int>& domains = communicator_.domains;
  for (int rank = 0; rank < communicator_.size(); ++rank) {
    if (rank == 0 || domains[rank] != domains[rank - 1]) teams.all.emplace_back();
    teams.all.back().push_back(rank);
    if (rank == rank_) teams.own_index = teams.all.size() - 1;
  }
  return teams;
}

// Moving data

void Collective::barrier() {
  Operand nothing;
  allreduce(nothing, {[](Operand&, Operand&) {}});
}

void Collective::broadcast(std::span<char> buffer, int root) {
  const Teams teams = domains_from(root);
  broadcast_among(teams.leaders(), buffer);
  broadcast_among(teams.own(), buffer);
}

void Collective::broadcast_among(const Ranks& ranks, std::span<char> buffer) {
  if (rank_in(ranks, rank_) == MPI_UNDEFINED) return;
  const std::size_t index = rank_in(ranks, rank_);
  const std::size_t subtree = index == 0 ? std::bit_ceil(ranks.size()) : index & -index;
  if (index > 0) receive(ranks[index - subtree], buffer);
  // One after the other, so that the largest subtree has the line to itself and can start soonest.
  for (std::size_t step = subtree / 2; step > 0; step /= 2) {
    if (index + step < ranks.size()) send(ranks[index + step], buffer);
  }
}

void Collective::gather(std::span<char> mine, const Blocks& blocks, int root) {
  const Teams teams = domains_from(root);
  const Ranks& own = teams.own();
  if (rank_ != own.front()) return send(own.front(), mine);
  if (rank_ != root) {
    std::string bundle;
    add_to_bundle(bundle, mine);
    for (const int member : std::span(own).subspan(1)) {
      add_to_bundle(bundle, receive_any_size(member));
    }
    return send(root, bundle);
  }
  place(rank_, mine, blocks[rank_]);
  for (const int member : std::span(own).subspan(1)) post_receive(member, blocks[member]);
  for (const Ranks& team : std::span(teams.all).subspan(1)) {
    const std::string bundle = receive_any_size(team.front());
    std::string_view rest = bundle;
    for (const int member : team) place(member, take_block(rest), blocks[member]);
  }
  settle();
}

void Collective::scatter(const Blocks& blocks, std::span<char> mine, int root) {
  const Teams teams = domains_from(root);
  const Ranks& own = teams.own();
  if (rank_ != own.front()) return receive(own.front(), mine);
  if (rank_ != root) {
    const std::string bundle = receive_any_size(root);
    std::string_view rest = bundle;
    place(root, take_block(rest), mine);
    for (const int member : std::span(own).subspan(1)) post_send(member, take_block(rest));
    return settle();
  }
  for (const Ranks& team : std::span(teams.all).subspan(1)) {
    send(team.front(), bundle_for(team, blocks));
  }
  for (const int member : std::span(own).subspan(1)) post_send(member, blocks[member]);
  place(rank_, blocks[rank_], mine);
  settle();
}

void Collective::allgather(std::span<char> mine, const Blocks& blocks) {
  const Teams teams = domains_from(0);
  const Ranks& own = teams.own();
  std::size_t total = 0;
  for (const std::span<char> block : blocks) total += block.size();

  // All blocks side by side, team after team.
  std::vector<char> packed(total);
  Blocks of_rank(blocks.size());
  Blocks of_team;
  char* next = packed.data();
  for (const Ranks& team : teams.all) {
    char* const first = next;
    for (const int member : team) {
      of_rank[member] = {next, blocks[member].size()};
      next += blocks[member].size();
    }
    of_team.emplace_back(first, next);
  }

  if (rank_ == own.front()) {
    place(rank_, mine, of_rank[rank_]);
    for (const int member : std::span(own).subspan(1)) post_receive(member, of_rank[member]);
    settle();
    for (std::size_t team = 0; team < teams.all.size(); ++team) {
      if (team == teams.own_index) continue;
      post_receive(teams.all[team].front(), of_team[team]);
      post_send(teams.all[team].front(), of_team[teams.own_index]);
    }
    settle();
  } else {
    send(own.front(), mine);
  }
  broadcast_among(own, packed);
  for (int rank = 0; rank < communicator_.size(); ++rank) place(rank, of_rank[rank], blocks[rank]);
}

void Collective::alltoall(const Blocks& sent, const Blocks& received) {
  const Teams teams = domains_from(0);
  for (const int member : teams.own()) post_receive(member, received[member]);
  for (const int member : teams.own()) post_send(member, sent[member]);
  settle();
  // One other domain at a time, so that a leader holds only what goes to that one.
  const std::size_t count = teams.all.size();
  for (std::size_t shift = 1; shift < count; ++shift) {
    exchange_between(teams.own(), teams.all[(teams.own_index + shift) % count],
                     teams.all[(teams.own_index + count - shift) % count], sent, received);
  }
}

void Collective::exchange_between(const Ranks& own, const Ranks& to, const Ranks& from,
                                  const Blocks& sent, const Blocks& received) {
  std::string bundle = bundle_for(to, sent);
  if (rank_ == own.front()) {
    bundle = pass_on_bundles(std::move(bundle), own, to, from);
  } else {
    send(own.front(), bundle);
    bundle = receive_any_size(own.front());
  }
  std::string_view rest = bundle;
  for (const int sender : from) place(sender, take_block(rest), received[sender]);
}

/// A leader's part. Returns the bundle that is for itself.
std::string Collective::pass_on_bundles(std::string outgoing, const Ranks& own, const Ranks& to,
                                        const Ranks& from) {
  for (const int member : std::span(own).subspan(1)) outgoing += receive_any_size(member);
  post_send(to.front(), outgoing);
  const std::string incoming = receive_any_size(from.front());

  std::string_view rest = incoming;
  std::vector<std::string> bundles(own.size());
  for (std::size_t sender = 0; sender < from.size(); ++sender) {
    for (std::string& bundle : bundles) add_to_bundle(bundle, take_block(rest));
  }
  for (std::size_t index = 1; index < own.size(); ++index) post_send(own[index], bundles[index]);
  settle();
  return std::move(bundles.front());
}

// Reductions

void Collective::reduce(Operand& value, const Reduction& reduction, int root) {
  const Teams teams = reduction.commutes ? domains_from(root) : runs();
  reduce_among(teams.own(), value, reduction);
  reduce_among(teams.leaders(), value, reduction);
  const int top = teams.all.front().front();
  if (top == root) return;
  if (rank_ == top) send(root, value);
  if (rank_ == root) receive(top, value);
}

/// One rank computes the result, so all have the same bits.
void Collective::allreduce(Operand& value, const Reduction& reduction) {
  reduce(value, reduction, 0);
  broadcast(value, 0);
}

void Collective::reduce_among(const Ranks& ranks, Operand& value, const Reduction& reduction) {
  if (rank_in(ranks, rank_) == MPI_UNDEFINED) return;
  const std::size_t index = rank_in(ranks, rank_);
  Operand later;
  for (std::size_t step = 1; step < ranks.size(); step *= 2) {
    if ((index & step) != 0) return send(ranks[index - step], value);
    if (index + step >= ranks.size()) continue;
    later.resize(value.size());
    receive(ranks[index + step], later);
    reduction.combine(value, later);
    value.swap(later);
  }
}

/// Here a run's last rank leads it, being the one that learns its total.
std::optional<Operand> Collective::prefix(const Operand& value, const Reduction& reduction) {
  const Teams teams = runs();
  Operand total = value;
  std::optional<Operand> result = prefix_among(teams.own(), total, reduction);

  Operand earlier_runs(value.size());
  if (rank_ == teams.own().back()) {
    Ranks leaders;
    for (const Ranks& team : teams.all) leaders.push_back(team.back());
    if (auto earlier = prefix_among(leaders, total, reduction)) earlier_runs = std::move(*earlier);
  }
  if (teams.own_index == 0) return result;
  broadcast_among({teams.own().rbegin(), teams.own().rend()}, earlier_runs);
  prepend(earlier_runs, result, reduction);
  return result;
}

/// Each round doubles how many ranks before this one `value` covers.
std::optional<Operand> Collective::prefix_among(const Ranks& ranks, Operand& value,
                                                const Reduction& reduction) {
  const std::size_t index = rank_in(ranks, rank_);
  std::optional<Operand> result;
  Operand earlier(value.size());
  for (std::size_t step = 1; step < ranks.size(); step *= 2) {
    if (index >= step) post_receive(ranks[index - step], earlier);
    if (index + step < ranks.size()) post_send(ranks[index + step], value);
    settle();
    if (index < step) continue;
    prepend(earlier, result, reduction);
    reduction.combine(earlier, value);
  }
  return result;
}

// Messages

Envelope Collective::envelope(int peer, int tag) const {
  return {communicator_.collective_context(), communicator_.group[peer], tag};
}

void Collective::post_send(int to, std::span<const char> bytes) {
  const std::string_view view(bytes.data(), bytes.size());
  posted_.push_back({messenger_.engine().send(envelope(to, tag_), view, false), to, bytes.size()});
}

void Collective::post_receive(int from, std::span<char> buffer) {
  posted_.push_back(
      {messenger_.engine().receive(envelope(from, Envelope::any), buffer), from, buffer.size()});
}

void Collective::settle() {
  for (const Posted& posted : posted_) {
    messenger_.wait_for(*posted.transfer, communicator_);
    if (posted.transfer->envelope.tag != tag_)
      throw out_of_step(posted.peer, posted.transfer->envelope.tag);
    check_size(posted.peer, posted.transfer->size, posted.size);
  }
  posted_.clear();
}

void Collective::send(int to, std::span<const char> bytes) {
  post_send(to, bytes);
  settle();
}

void Collective::receive(int from, std::span<char> buffer) {
  post_receive(from, buffer);
  settle();
}

std::string Collective::receive_any_size(int from) {
  const Transfer message =
      messenger_.wait_for_message(envelope(from, Envelope::any), communicator_);
  std::string bytes(message.size, '\0');
  receive(from, bytes);
  return bytes;
}

void Collective::place(int from, std::span<const char> block, std::span<char> buffer) {
  check_size(from, block.size(), buffer.size());
  const std::size_t size = std::min(block.size(), buffer.size());
  if (size > 0 && block.data() != buffer.data()) std::memmove(buffer.data(), block.data(), size);
}

void Collective::check_size(int from, std::size_t size, std::size_t expected) {
  if (size == expected || failure_) return;
  failure_.emplace(size > expected ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT,
                   std::to_string(size) + " bytes came from rank " + std::to_string(from) +
                       " where " + std::to_string(expected) +
                       " were expected; the ranks' counts and datatypes must agree");
}

void Collective::finish() const {
  if (failure_) throw *failure_;
}

}  // namespace p2hp::mpi

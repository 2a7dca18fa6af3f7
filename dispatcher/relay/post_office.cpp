#include "dispatcher/relay/post_office.hpp"

#include <fmt/format.h>

#include <ranges>

#include "fdtp/identity/warrants.hpp"
#include "fdtp/values/digest.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::relay {
namespace {

constexpr Duration tick_interval = 200ms;
/// A sender's other pieces wait behind a POST that waits for room.
constexpr Duration longest_post = 1s;
constexpr std::uint64_t longest_poll_seconds = 5;
/// Senders still have what a mailbox held when it is forgotten.
constexpr Duration unused_lifetime = 1min;

std::uint64_t number_in(const http::Request& request, const std::string& name, std::uint64_t usual,
                        std::uint64_t most = UINT64_MAX) {
  const auto given = request.query.find(name);
  if (given == request.query.end() || given->second.empty()) return usual;
  const auto number = parse_number<std::uint64_t>(given->second);
  if (number && *number <= most) return *number;
  throw Error(ErrorCode::invalid, fmt::format("\"{}\" takes a number from 0 to {}, not {}", name,
                                              most, in_quotes(given->second)));
}

void check_form(const http::Request& request, const Target& target) {
  if (request.method != (target.number ? "POST" : "GET"))
    throw http::Refusal(405,
                        in_quotes(request.path) + (target.number ? " takes POST" : " takes GET"));
  for (const std::string& name : request.query | std::views::keys) {
    const bool fits = target.number
                          ? name == "first"
                          : !target.to && (name == "after" || name == "wait" || name == "bytes");
    if (!fits) {
      throw Error(ErrorCode::invalid,
                  in_quotes(name) +
                      " has no place here; a POST takes \"first\", and the GET of a "
                      "mailbox \"after\", \"wait\" and \"bytes\"");
    }
  }
  if (!request.header("authorization").starts_with("Bearer "))
    throw http::Refusal(401, "send the rank's key, as \"Authorization: Bearer KEY\"");
}

void check_key(const http::Request& request, const Target& target, const std::string& secret) {
  const Gang& gang = target.gang;
  const std::string shown = request.header("authorization");
  const std::string right =
      "Bearer " + to_hex(make_rank_key(secret, gang.job, gang.attempt, gang.ranks, target.rank));
  if (secret.empty() || !is_same_secret(shown, right)) {
    throw Error(ErrorCode::denied,
                fmt::format("that is not the key of rank {} in gang {}, or its job has ended",
                            target.rank, gang.name()));
  }
}

http::Response uncached(int status, std::string body) {
  return {.status = status, .body = std::move(body), .headers = {{"Cache-Control", "no-store"}}};
}

/// Copies a few letters at a time and owns none, so that a slow reader costs little memory beside
/// its mailbox's. The connection ends if they leave the mailbox meanwhile.
class Delivery : public std::enable_shared_from_this<Delivery> {
 public:
  explicit Delivery(PostOffice::Exchange exchange) : exchange_(std::move(exchange)) {}

  void begin(const Mailbox::Batch& batch) {
    std::size_t bytes = 0;
    for (const Letter& letter : batch.letters) {
      letters_.emplace_back(letter.label(), letter.piece);
      bytes += letters_.back().first.size() + letter.piece->size();
    }
    http::Response response = uncached(200, next_part());
    response.content_type = "application/octet-stream";
    response.headers.emplace_back("Cursor", std::to_string(batch.cursor));
    response.rest = bytes - response.body.size();
    exchange_->respond(std::move(response), sequel());
  }

 private:
  std::string next_part() {
    std::string part;
    for (; !letters_.empty() && part.size() < rank_door::longest_piece; letters_.pop_front()) {
      const Piece piece = letters_.front().second.lock();
      if (!piece) throw Error(ErrorCode::stale, "the pieces have left the mailbox");
      part.append(letters_.front().first).append(*piece);
    }
    return part;
  }

  std::function<void()> sequel() {
    if (letters_.empty()) return {};
    return [self = shared_from_this()] {
      std::string part = self->next_part();
      self->exchange_->send(std::move(part), self->sequel());
    };
  }

  PostOffice::Exchange exchange_;
  std::deque<std::pair<std::string, Piece::weak_type>> letters_;  // with their labels
};

void deliver(const PostOffice::Exchange& exchange, const Mailbox::Batch& batch) {
  std::make_shared<Delivery>(exchange)->begin(batch);
}

}  // namespace

PostOffice::PostOffice(std::function<void()> wake)
    : wake_(std::move(wake)), secrets_(random_seed()) {}

void PostOffice::serve(const Exchange& exchange) {
  const std::scoped_lock lock(mutex_);
  const Instant now = Clock::now();
  const std::size_t waiting = newcomers_.size();
  admit(now, {exchange, now + dial_limit});
  if (newcomers_.size() > waiting) wake_();
}

void PostOffice::admit(Instant now, const Newcomer& newcomer) {
  const Exchange& exchange = newcomer.exchange;
  try {
    const Target target = Target::parse(exchange->request().path);
    check_form(exchange->request(), target);
    const std::optional<std::string> secret = secrets_.find(now, target.gang.job);
    if (!secret && now < newcomer.deadline) return newcomers_.push_back(newcomer);
    if (!secret) throw Error(ErrorCode::unavailable, "the Datapool does not answer; try again");
    check_key(exchange->request(), target, *secret);
    exchange->trust();
    route(now, exchange, target);
  } catch (const Error& error) {
    exchange->respond(uncached(http::status_of(error), printable(error.what()) + "\n"));
  }
}

void PostOffice::admit_newcomers(Instant now) {
  for (const Newcomer& newcomer : std::exchange(newcomers_, {})) {
    if (!newcomer.exchange->is_abandoned()) admit(now, newcomer);
  }
}

void PostOffice::route(Instant now, const Exchange& exchange, const Target& target) {
  if (target.number) return receive(exchange, target);
  Counter& counter = counter_of(now, target.gang, target.to.value_or(target.rank));
  if (!target.to) return poll(now, exchange, counter);
  exchange->respond(uncached(200, counter.mailbox.standing(now, target.rank, is_crowded()).text()));
}

void PostOffice::receive(const Exchange& exchange, const Target& target) {
  const std::uint64_t first = number_in(exchange->request(), "first", 0, *target.number);
  exchange->read_body(rank_door::longest_piece, [=, this](const std::string& body) {
    if (body.empty()) throw Error(ErrorCode::invalid, "a piece has at least one byte");
    std::string bytes = room_for_piece(body.size());
    bytes += body;
    Letter letter{target.rank, *target.number, make_piece(std::move(bytes))};
    const std::scoped_lock lock(mutex_);
    const Instant now = Clock::now();
    Counter& counter = counter_of(now, target.gang, *target.to);
    counter.posts.push_back({exchange, std::move(letter), first, now + longest_post});
    settle(now, counter);
  });
}

void PostOffice::poll(Instant now, const Exchange& exchange, Counter& counter) {
  const http::Request& request = exchange->request();
  const std::chrono::seconds wait(
      number_in(request, "wait", longest_poll_seconds, longest_poll_seconds));
  Poll next{exchange, number_in(request, "bytes", Mailbox::most_bytes), now + wait};
  const std::uint64_t cursor = number_in(request, "after", 0);
  const std::size_t before = counter.mailbox.bytes();
  counter.mailbox.attend(now, cursor);
  bytes_ -= before - counter.mailbox.bytes();
  if (counter.poll) deliver(counter.poll->exchange, counter.mailbox.oldest(0));
  counter.poll = std::move(next);
  settle(now, counter);
}

/// Answers whoever need wait no longer; the receiver first, since a program waits for that.
void PostOffice::settle(Instant now, Counter& counter) {
  Mailbox& mailbox = counter.mailbox;
  std::vector<std::pair<Exchange, http::Response>> answers;
  std::erase_if(counter.posts, [&](const Post& post) {
    const std::size_t before = mailbox.bytes();
    const Mailbox::Verdict verdict = mailbox.offer(post.letter, post.first, is_crowded());
    bytes_ += mailbox.bytes() - before;
    if (verdict == Mailbox::Verdict::no_room && now < post.deadline) return false;
    const int status = verdict == Mailbox::Verdict::held          ? 200
                       : verdict == Mailbox::Verdict::out_of_turn ? 409
                                                                  : 429;
    const Standing standing = mailbox.standing(now, post.letter.from, is_crowded());
    answers.emplace_back(post.exchange, uncached(status, standing.text()));
    return true;
  });
  if (counter.poll && (mailbox.bytes() > 0 || now >= counter.poll->deadline)) {
    deliver(counter.poll->exchange, mailbox.oldest(counter.poll->bytes));
    counter.poll.reset();
  }
  for (auto& [exchange, response] : answers) exchange->respond(std::move(response));
}

PostOffice::Counter& PostOffice::counter_of(Instant now, const Gang& gang, Rank rank) {
  auto found = counters_.find({gang, rank});
  if (found == counters_.end())
    found = counters_.emplace(std::pair(gang, rank), Counter{Mailbox(random_seed())}).first;
  found->second.used = now;
  return found->second;
}

void PostOffice::close_counters(const std::function<bool(const Gang&, const Counter&)>& is_over) {
  const std::size_t closed = std::erase_if(counters_, [&](auto& entry) {
    const Counter& counter = entry.second;
    if (!is_over(entry.first.first, counter)) return false;
    const http::Response refusal = uncached(403, "the job has ended\n");
    if (counter.poll) counter.poll->exchange->respond(refusal);
    for (const Post& post : counter.posts) post.exchange->respond(refusal);
    bytes_ -= counter.mailbox.bytes();
    return true;
  });
  if (closed > 0 && counters_.empty()) free_spare_room();
}

void PostOffice::on_message(Instant now, const Link& from, wire::Message&& message, Outbox&) {
  const std::scoped_lock lock(mutex_);
  const std::optional<std::uint64_t> job = secrets_.on_message(now, from.id, message);
  if (!job) return;
  close_counters([&](const Gang& gang, const Counter&) { return gang.job == *job; });
  admit_newcomers(now);
}

void PostOffice::on_link_lost(Instant now, LinkId link, const Error&, Outbox&) {
  const std::scoped_lock lock(mutex_);
  secrets_.on_link_lost(now, link);
}

Instant PostOffice::advance(Instant now, Outbox& out) {
  const std::scoped_lock lock(mutex_);
  admit_newcomers(now);
  secrets_.advance(now, out);
  for (Counter& counter : counters_ | std::views::values) settle(now, counter);
  close_counters(
      [&](const Gang&, const Counter& counter) { return now >= counter.used + unused_lifetime; });
  return secrets_.is_idle() && counters_.empty() ? never : now + tick_interval;
}

}  // namespace p2hp::relay

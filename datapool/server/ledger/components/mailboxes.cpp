#include "datapool/server/ledger/components/mailboxes.hpp"

#include "fdtp/values/limits.hpp"

namespace p2hp::datapool {
namespace {

constexpr std::size_t most_bytes_per_sender = 16 * limits::mebibyte;
constexpr std::size_t most_answered_bytes = 16 * limits::mebibyte;
constexpr std::int64_t tidying_interval_millis = 1000;

std::size_t weight(const Mailboxes::Letter& letter) {
  return letter.body.size() + limits::kibibyte;
}

}  // namespace

const Mailboxes::Letter* Mailboxes::find(const std::string& sender, const std::string& key) const {
  const auto id = ids_by_topic_.find(Letter{.sender = sender, .key = key}.topic());
  return id == ids_by_topic_.end() ? nullptr : &letters_.at(id->second);
}

void Mailboxes::erase(std::uint64_t id) {
  const Letter letter = std::move(letters_.extract(id).mapped());
  ids_by_topic_.erase(letter.topic());
  if (answered_.erase(id) > 0) {
    answered_bytes_ -= weight(letter);
  } else {
    unanswered_[letter.box].erase(id);
    bytes_by_sender_[letter.sender] -= weight(letter);
  }
}

/// Not while answers come in, since their senders have yet to be given those.
void Mailboxes::make_room(const Books& books) {
  while (answered_bytes_ > most_answered_bytes &&
         !books.changed_topics.contains(letters_.at(*answered_.begin()).topic()))
    erase(*answered_.begin());
  if (books.clock < next_tidying_) return;
  next_tidying_ = books.clock + tidying_interval_millis;
  for (auto next = letters_.begin(); next != letters_.end();) {
    const auto& [id, letter] = *next++;
    if (letter.ends + tidying_interval_millis < books.clock) erase(id);
  }
}

const Mailboxes::Letter& Mailboxes::post(Books& books, Letter letter) {
  make_room(books);
  std::size_t& waiting = bytes_by_sender_[letter.sender];
  if (waiting + weight(letter) > most_bytes_per_sender) {
    throw Error(ErrorCode::unavailable,
                "16 MiB of your messages wait for their answers already; send fewer at once");
  }
  waiting += weight(letter);
  // From the clock, so that no answer from before a restart is taken for this one's.
  last_id_ = std::max(last_id_ + 1, std::uint64_t(books.clock) * 1000);
  ids_by_topic_[letter.topic()] = last_id_;
  unanswered_[letter.box].insert(last_id_);
  books.changed_topics.insert(letter.box);
  return letters_[last_id_] = std::move(letter);
}

std::vector<std::pair<std::uint64_t, const Mailboxes::Letter*>> Mailboxes::read(
    const Books& books, const std::string& box, std::size_t most) {
  std::vector<std::pair<std::uint64_t, const Letter*>> found;
  std::size_t bytes = 0;
  for (const std::uint64_t id : unanswered_[box]) {
    const Letter& letter = letters_.at(id);
    if (letter.ends < books.clock) continue;
    found.emplace_back(id, &letter);
    if (found.size() >= most || (bytes += weight(letter)) >= limits::batch_bytes) break;
  }
  return found;
}

void Mailboxes::answer(Books& books, const std::string& box, std::uint64_t id, std::string body,
                       std::optional<ErrorCode> error) {
  if (unanswered_[box].erase(id) == 0) return;
  Letter& letter = letters_.at(id);
  bytes_by_sender_[letter.sender] -= weight(letter);
  letter.body = std::move(body);
  letter.error = error;
  letter.is_answered = true;
  answered_.insert(id);
  answered_bytes_ += weight(letter);
  books.changed_topics.insert(letter.topic());
}

void Mailboxes::close(Books& books, const std::string& box) {
  for (const std::uint64_t id : std::set(unanswered_[box])) {
    answer(books, box, id,
           "the component " + box + " has gone, and may or may not have acted on the message",
           ErrorCode::unavailable);
  }
  unanswered_.erase(box);
  books.changed_topics.insert(box);
}

}  // namespace p2hp::datapool

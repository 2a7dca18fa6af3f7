#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "datapool/server/ledger/books.hpp"

namespace p2hp::datapool {

/// Messages on their way to components, and answers on their way back. They are not stored: after
/// a restart their senders repeat them. A box is named like its component, and that is also the
/// topic that its reader waits for.
class Mailboxes {
 public:
  struct Letter {
    std::string sender;
    std::string key;
    std::string box{};
    std::string kind{};
    std::string body{};     // once it is answered, the answer's
    std::int64_t ends = 0;  // when its sender stops waiting, on the pool's clock
    bool is_answered = false;
    std::optional<ErrorCode> error{};  // with the body as its text

    /// What its sender waits for.
    std::string topic() const { return sender + "\n" + key; }
  };

  /// One that was posted with that key. It is kept for a while after its answer, for repeats.
  const Letter* find(const std::string& sender, const std::string& key) const;

  /// Throws if too much is waiting.
  const Letter& post(Books& books, Letter letter);

  /// The oldest that have no answer and are still waited for, with their ids.
  std::vector<std::pair<std::uint64_t, const Letter*>> read(const Books& books,
                                                            const std::string& box,
                                                            std::size_t most);

  /// Does nothing unless the box has that letter without an answer.
  void answer(Books& books, const std::string& box, std::uint64_t id, std::string body,
              std::optional<ErrorCode> error);

  /// Fails its letters.
  void close(Books& books, const std::string& box);

 private:
  void erase(std::uint64_t id);
  void make_room(const Books& books);

  std::map<std::uint64_t, Letter> letters_;
  std::map<std::string, std::uint64_t> ids_by_topic_;
  std::map<std::string, std::set<std::uint64_t>> unanswered_;  // by box
  std::map<std::string, std::size_t> bytes_by_sender_;         // of those
  std::set<std::uint64_t> answered_;
  std::size_t answered_bytes_ = 0;
  std::int64_t next_tidying_ = 0;
  std::uint64_t last_id_ = 0;
};

}  // namespace p2hp::datapool

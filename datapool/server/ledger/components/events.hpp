#pragma once

#include <string>
#include <vector>

#include "datapool/server/ledger/books.hpp"

/// Writes the pool's one log of events. An event is part of the transaction that it tells of.
namespace p2hp::datapool::events {

/// What readers wait for.
inline const std::string topic = "events";

/// The oldest events make way for more than this.
inline constexpr std::uint64_t most_kept = 100'000;
inline constexpr std::uint64_t most_kept_bytes = std::uint64_t{32} << 20;

using Details = std::vector<std::pair<std::string, std::string>>;

/// Any bytes will do for its texts.
struct News {
  std::string kind;
  std::string text;
  std::string user{};  ///< Who may see it beside the pool's owner; empty for all users.
  JobId job{};
  std::vector<std::string> subjects{};
  Details details{};
  // Of one that a member has published.
  std::string source{};
  std::string key{};
};

/// Returns its cursor.
std::uint64_t append(Books& books, const News& news);

/// One event for each of a few workers, and one for each 500 of a crowd. `what` has become of them.
void append_for_workers(Books& books, const std::string& kind,
                        const std::vector<std::string>& workers, const std::string& what,
                        const Details& details = {});

/// For a restored store. No cursor from before counts, since later events are lost.
void restart(Books& books, std::chrono::milliseconds age);

}  // namespace p2hp::datapool::events

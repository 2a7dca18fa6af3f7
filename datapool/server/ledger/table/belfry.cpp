#include "datapool/server/ledger/table/belfry.hpp"

namespace p2hp::datapool {
namespace {

/// Those of takers that have given up add up. Past this, the link's takers all look again.
constexpr std::size_t most_watched = 16 * table::most_per_message;

}  // namespace

Belfry::Listener& Belfry::listener(LinkId link) {
  const auto [found, is_new] = listeners_.try_emplace(link);
  if (is_new) found->second.news.set_all(true);
  return found->second;
}

void Belfry::watch(LinkId link, table::Bell bell) {
  Listener& one = listener(link);
  if (one.watched.size() >= most_watched) {
    unwatch_all(link, one);
    one.news.set_all(true);
    to_tell_.insert(link);
  }
  one.watched.insert(bell);
  watchers_[bell].insert(link);
}

void Belfry::ring(table::Bell bell) {
  const auto links = watchers_.extract(bell);
  if (links.empty()) return;
  for (const LinkId link : links.mapped()) {
    Listener& one = listeners_.at(link);
    one.watched.erase(bell);
    if (std::size_t(one.news.bells_size()) < most_watched) {
      one.news.add_bells(number(bell));
    } else {
      one.news.set_all(true);
    }
    to_tell_.insert(link);
  }
}

void Belfry::listen(LinkId link, std::uint64_t call) {
  listener(link).call = call;
  to_tell_.insert(link);
}

Belfry::Answers Belfry::tell() {
  Answers answers;
  for (const LinkId link : std::exchange(to_tell_, {})) {
    Listener& one = listeners_.at(link);
    if (one.call == 0 || (one.news.bells().empty() && !one.news.all())) continue;
    answers.emplace_back(link, wrap(std::exchange(one.news, {}), std::exchange(one.call, 0)));
  }
  return answers;
}

void Belfry::unwatch_all(LinkId link, Listener& listener) {
  for (const table::Bell bell : std::exchange(listener.watched, {})) {
    const auto links = watchers_.find(bell);
    links->second.erase(link);
    if (links->second.empty()) watchers_.erase(links);
  }
}

void Belfry::forget(LinkId link) {
  if (auto gone = listeners_.extract(link)) unwatch_all(link, gone.mapped());
  to_tell_.erase(link);
}

}  // namespace p2hp::datapool

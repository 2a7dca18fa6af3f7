#include "datapool/server/ledger/directory.hpp"

#include <algorithm>

namespace p2hp::datapool {

std::optional<LinkId> Directory::add_monitor(Candidate monitor) {
  const auto same = std::ranges::find_if(monitors_, [&](const Candidate& known) {
    return known.endpoint.name() == monitor.endpoint.name();
  });
  if (same != monitors_.end() && same->link == monitor.link) return std::nullopt;  // a repeat
  changed_ = true;
  if (same == monitors_.end()) {
    monitors_.push_back(std::move(monitor));
    return std::nullopt;
  }
  if (same == monitors_.begin()) leads_ = false;
  return std::exchange(*same, std::move(monitor)).link;
}

void Directory::forget(LinkId link) {
  if (link == leader()) leads_ = false;
  if (std::erase_if(monitors_, [&](const Candidate& known) { return known.link == link; }) > 0) {
    changed_ = true;
  }
}

std::optional<Directory::Candidate> Directory::elect() {
  if (leads_ || monitors_.empty()) return std::nullopt;
  leads_ = true;
  return monitors_.front();
}

wire::Directory Directory::describe() const {
  wire::Directory directory;
  directory.mutable_addresses()->Add(own_.begin(), own_.end());
  for (const Candidate& monitor : monitors_) *directory.add_monitors() = monitor.endpoint;
  return directory;
}

}  // namespace p2hp::datapool

// How a network cuts off the members that the Datapool names as revoked.

#include "fdtp/messages/network.hpp"

namespace p2hp {

void Network::note_revocations(const wire::Message& from_datapool) {
  const bool complete = from_datapool.has_directory();
  if (!complete && !from_datapool.has_revoked()) return;
  const auto& names =
      complete ? from_datapool.directory().revoked() : from_datapool.revoked().names();
  bool any_new = false;
  for (const std::string& name : names) {
    if (!revoked_.insert(name).second) continue;
    any_new = true;
    for (const auto& cut : data_cutters_) cut(name);
  }
  // A store that was restored from a backup may know of fewer.
  if (complete && std::ssize(revoked_) > names.size()) revoked_ = {names.begin(), names.end()};
  if (!any_new) return;
  for (const auto& [id, end] : ends_) {
    // Not from here: whoever is sending must not be called back.
    if (end.connection && revoked_.contains(end.link.peer.name)) {
      loop_.post([this, link = id] { cut_off(link); });
    }
  }
}

void Network::cut_off(LinkId id) {
  const auto end = ends_.find(id);
  if (end == ends_.end()) return;
  end->second.connection->close(revoked(end->second.link.peer));
  // Retryable, since another may take its place.
  lose(id, {ErrorCode::unavailable, "the pool's owner has revoked it"});
}

}  // namespace p2hp

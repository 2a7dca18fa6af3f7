#include "datapool/swarm/origin.hpp"

#include <fcntl.h>

#include <algorithm>
#include <future>

#include "datapool/swarm/frames.hpp"
#include "datapool/swarm/handouts.hpp"
#include "datapool/swarm/pass.hpp"
#include "fdtp/schema/conversions.hpp"

namespace p2hp::swarm {
namespace {

constexpr std::size_t most_files = 256;
constexpr int most_passed_over = 256;

/// Later the trackers know better who is still there.
constexpr Duration handouts_lifetime = 1min;

constexpr Duration longest_wait_for_digests = 1s;

class Answer : public transfer::PieceSource {
 public:
  explicit Answer(const Offer& offer) : offer_(offer.SerializeAsString()) {}
  std::string offer() override { return offer_; }

 private:
  std::string offer_;
};

Handouts::Taker taker_of(const Peer& client, const Ask& ask, const Cutting& cutting) {
  if (ask.passed_over_size() > most_passed_over)
    throw Error(ErrorCode::protocol, "too many peers were passed over");
  Handouts::Taker taker{.name = client.name,
                        .wanted = cutting.read(ask.pieces()),
                        .passed_over = {ask.passed_over().begin(), ask.passed_over().end()},
                        .insists = ask.insists()};
  Contact own = contact_of(client, ask.own().addresses(), ask.own().domain());
  if (is_sound(own)) taker.contact = std::move(own);
  return taker;
}

}  // namespace

struct Origin::File {
  File(const Blob& blob, fs::path place)
      : cutting(blob), path(std::move(place)), written(fs::last_write_time(path)) {}
  ~File() { stop.request_stop(); }

  /// Empty while they are being computed, which begins with the first call.
  std::string await_digests() {
    std::unique_lock lock(mutex);
    if (!digests.valid()) {
      digests = std::async(std::launch::async, [this, input = open_file(path, O_RDONLY)] {
        return digest_pieces(input.get(), cutting, stop.get_token());
      });
    }
    const std::shared_future<std::string> awaited = digests;
    lock.unlock();
    if (awaited.wait_for(longest_wait_for_digests) != std::future_status::ready) return "";
    try {
      return awaited.get();
    } catch (const Error&) {
      lock.lock();
      digests = {};  // the next asker has the file read anew
      throw;
    }
  }

  const Cutting cutting;
  const fs::path path;
  const fs::file_time_type written;  // a damaged file may be mended
  std::atomic<Instant> last_use = Clock::now();
  std::mutex mutex;
  Handouts handouts;
  std::stop_source stop;
  std::shared_future<std::string> digests;
};

class Origin::Source : public transfer::PieceSource {
 public:
  Source(std::shared_ptr<File> file, Handouts::Taker taker)
      : file_(std::move(file)),
        taker_(std::move(taker)),
        input_(open_file(file_->path, O_RDONLY)) {}

  std::string offer() override {
    Offer offer;
    const std::scoped_lock lock(file_->mutex);
    for (Contact& holder : file_->handouts.refer(taker_)) *offer.add_holders() = std::move(holder);
    return offer.SerializeAsString();
  }

  std::optional<Extent> next() override {
    file_->last_use = Clock::now();
    const std::scoped_lock lock(file_->mutex);
    const std::optional<Piece> piece = file_->handouts.take(taker_);
    if (!piece) return std::nullopt;
    return extent_of(*piece, file_->cutting, input_.get());
  }

 private:
  std::shared_ptr<File> file_;
  Handouts::Taker taker_;
  Descriptor input_;
};

Peer Origin::entitled_by(const Peer& client, const wire::Syn& syn) const {
  if (client.role == wire::WORKER) return client;
  if (client.role != wire::DISPATCHER)
    throw Error(ErrorCode::denied, "a " + role_name(client.role) + " gets whole files only");
  const Pass pass = parse<Ask>(syn.swarm()).pass();
  // It may have expired, since the records are asked anyway.
  PassChecker(authority_.certificate)
      .check(pass, pass.member(), from_wire(syn.blobs(0)), INT64_MIN);
  return {wire::WORKER, pass.member()};
}

std::unique_ptr<transfer::PieceSource> Origin::serve(const Peer& client, const wire::Syn& syn,
                                                     std::int64_t clock) {
  const Blob blob = from_wire(syn.blobs(0));
  const Cutting cutting(blob);
  const auto ask = parse<Ask>(syn.swarm());
  Offer offer;
  if (ask.kind() == Ask::PASS) {
    *offer.mutable_pass() = make_pass(authority_, client.name, blob, clock);
  } else if (ask.kind() == Ask::DIGESTS) {
    offer.set_digests(remember(blob)->await_digests());
  } else {
    return std::make_unique<Source>(remember(blob), taker_of(client, ask, cutting));
  }
  return std::make_unique<Answer>(offer);
}

std::shared_ptr<Origin::File> Origin::remember(const Blob& blob) {
  const auto fresh = std::make_shared<File>(blob, blobs_.path_of(blob.digest));
  const std::scoped_lock lock(mutex_);
  if (files_.size() >= most_files && !files_.contains(blob)) {
    files_.erase(std::ranges::min_element(
        files_, {}, [](const auto& entry) { return entry.second->last_use.load(); }));
  }
  std::shared_ptr<File>& file = files_[blob];
  if (!file || file->written != fresh->written) file = fresh;
  if (Clock::now() - file->last_use.exchange(Clock::now()) > handouts_lifetime) {
    const std::scoped_lock hold(file->mutex);
    file->handouts = {};
  }
  return file;
}

}  // namespace p2hp::swarm

#include "datapool/client/files.hpp"

#include "fdtp/transfer/throttle.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::datapool {
namespace {

/// Small files are sent again when their transfer is cut, so a transfer holds no more than this.
constexpr std::uint64_t transfer_bytes = 256 * limits::mebibyte;

template <typename File>
std::span<const File> next_transfer(std::span<const File> files) {
  std::size_t count = 0;
  std::uint64_t bytes = 0;
  while (count < std::min(files.size(), limits::files_per_transfer) && bytes < transfer_bytes) {
    bytes += files[count++].blob.size;
  }
  return files.first(count);
}

}  // namespace

transfer::DataChannel& FileClient::channel() {
  if (!channel_ || !channel_->is_usable() || Clock::now() - last_used_ > transfer::idle_limit / 2) {
    channel_.reset();
    channel_.emplace(tls_.dial(as_, {wire::DATAPOOL, Service::Channel::data}, pool_, stop_),
                     transfer::Side::client, stop_, throttle_);
  }
  return *channel_;
}

void FileClient::put(const transfer::Access& access, std::span<const transfer::Outgoing>& files) {
  while (!files.empty()) {
    const auto some = next_transfer(files);
    channel().put(access, some);
    last_used_ = Clock::now();
    files = files.subspan(some.size());
  }
}

void FileClient::get(const transfer::Access& access, std::span<const transfer::Incoming>& files) {
  while (!files.empty()) {
    const auto some = next_transfer(files);
    if (throttle_ != nullptr) throttle_->check_download();
    channel().get(access, {some.begin(), some.end()});
    last_used_ = Clock::now();
    files = files.subspan(some.size());
  }
}

Blob FileClient::look_up(const transfer::Access& access, const std::string& name) {
  if (throttle_ != nullptr) throttle_->check_download();
  const Blob named = channel().look_up(access, name);
  last_used_ = Clock::now();
  return named;
}

}  // namespace p2hp::datapool

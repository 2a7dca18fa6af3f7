#pragma once

#include <atomic>
#include <cstddef>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "fdtp/posix/descriptor.hpp"

namespace p2hp::test {

/// Passes TCP connections on to a `Lan`'s server, and damages them on request.
class Relay {
 public:
  enum class Damage {
    stall,           ///< Nothing more passes, and neither end hears of the other's closing.
    cut,             ///< Both ends are closed.
    cut_last_byte,   ///< So too, when all but the last byte that the client sends has passed.
    cut_last_answer  ///< So too, when all has passed and the server answers.
  };

  Relay();

  /// What the server must advertise.
  static std::string address();

  /// Damages the next data channel that carries this many bytes.
  void damage_transfer(Damage damage, std::size_t after_bytes);
  bool has_done_damage() const;

  /// What all data channels have carried, both ways.
  std::size_t bytes_transferred() const { return bytes_transferred_; }

  /// Closes the present connections towards their clients. The server's ends stay open.
  void drop_clients() { ++generation_; }

  /// From now on clients seem to ask for version 2 of FDTP.
  void pretend_newer_clients() { newer_clients_ = true; }

 private:
  struct Plan {
    Damage damage;
    std::size_t after_bytes;
  };
  class Passage;

  void accept(const std::stop_token& stop);
  std::optional<Damage> take_damage(std::size_t bytes_carried);

  Descriptor listener_;
  mutable std::mutex mutex_;
  std::optional<Plan> plan_;
  std::atomic<std::size_t> bytes_transferred_ = 0;
  std::atomic<int> generation_ = 0;
  std::atomic<bool> newer_clients_ = false;
  std::list<std::jthread> passages_;
  std::jthread acceptor_;
};

}  // namespace p2hp::test

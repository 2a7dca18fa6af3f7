#include "tests/end_to_end/faults/relay.hpp"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "tests/end_to_end/faults/lan.hpp"

namespace p2hp::test {
namespace {

constexpr int poll_milliseconds = 20;
/// A client that has sent a whole file and is then silent for this long has sent its last byte.
constexpr int last_byte_milliseconds = 1000;

Descriptor new_socket() {
  return Descriptor(checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
}

sockaddr_in address_of(const char* host) {
  return {.sin_family = AF_INET, .sin_port = htons(Lan::port), .sin_addr = {::inet_addr(host)}};
}

bool is_readable(const Descriptor& socket, int milliseconds) {
  pollfd request{.fd = socket.get(), .events = POLLIN};
  return ::poll(&request, 1, milliseconds) > 0;
}

/// Empty once the connection has ended.
std::string receive(const Descriptor& socket) {
  std::array<char, 65'536> buffer;
  const ssize_t size = ::recv(socket.get(), buffer.data(), buffer.size(), 0);
  return {buffer.data(), size > 0 ? std::size_t(size) : 0};
}

bool send(const Descriptor& socket, std::string_view bytes) {
  return ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == ssize_t(bytes.size());
}

}  // namespace

/// One connection through the relay.
class Relay::Passage {
 public:
  Passage(Relay& relay, Descriptor client, std::stop_token stop)
      : relay_(relay), client_(std::move(client)), stop_(std::move(stop)) {}

  void run() {
    const sockaddr_in address = address_of(Lan::server_address);
    if (::connect(server_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) !=
        0) {
      return;
    }
    for (const int generation = relay_.generation_; relay_.generation_ == generation;) {
      std::array<pollfd, 2> ends = {{{client_.get(), POLLIN, 0}, {server_.get(), POLLIN, 0}}};
      ::poll(ends.data(), ends.size(), poll_milliseconds);
      if (stop_.stop_requested()) return;
      if (ends[0].revents != 0 && !pass(client_, server_)) return;
      if (ends[1].revents != 0 && !pass(server_, client_)) return;
    }
    client_.close();
    stall();
  }

 private:
  /// False if the passage is to be closed.
  bool pass(const Descriptor& from, const Descriptor& to) {
    std::string bytes = receive(from);
    if (bytes.empty()) return false;
    if (carried_ == 0) read_greeting(bytes);
    carried_ += bytes.size();
    if (!is_data_channel_) return send(to, bytes);
    const std::optional<Damage> damage = relay_.take_damage(carried_);
    if (damage == Damage::stall) stall();
    if (damage == Damage::cut_last_byte) pass_all_but_last_byte(bytes);
    if (damage == Damage::cut_last_answer) pass_until_answered(bytes);
    if (!damage) relay_.bytes_transferred_ += bytes.size();
    return !damage && send(to, bytes);
  }

  /// TLS's first message names the service in plain text.
  void read_greeting(std::string& bytes) {
    is_data_channel_ = bytes.find("/datapool/data") != std::string::npos;
    const auto version = bytes.find("fdtp/1/");
    if (relay_.newer_clients_ && version != std::string::npos) bytes.replace(version, 7, "fdtp/2/");
  }

  void stall() const {
    while (!stop_.stop_requested()) std::this_thread::sleep_for(20ms);
  }

  /// Returns that byte.
  std::string pass_all_but_last_byte(std::string bytes) {
    while (is_readable(client_, last_byte_milliseconds)) {
      const std::string more = receive(client_);
      if (more.empty()) break;
      bytes += more;
    }
    send(server_, bytes.substr(0, bytes.size() - 1));
    return bytes.substr(bytes.size() - 1);
  }

  void pass_until_answered(const std::string& bytes) {
    send(server_, pass_all_but_last_byte(bytes));
    while (!stop_.stop_requested() && !is_readable(server_, poll_milliseconds)) continue;
  }

  Relay& relay_;
  Descriptor client_;
  Descriptor server_ = new_socket();
  std::stop_token stop_;
  bool is_data_channel_ = false;
  std::size_t carried_ = 0;
};

Relay::Relay() : listener_(new_socket()) {
  const int on = 1;
  checked(::setsockopt(listener_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on), "setsockopt");
  const sockaddr_in address = address_of("0.0.0.0");  // the Lan's bridge does not exist yet
  checked(::bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
          "cannot bind the relay");
  checked(::listen(listener_.get(), SOMAXCONN), "listen");
  acceptor_ = std::jthread([this](const std::stop_token& stop) { accept(stop); });
}

std::string Relay::address() {
  return std::string(Lan::test_address) + ":" + std::to_string(Lan::port);
}

void Relay::accept(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    if (!is_readable(listener_, poll_milliseconds)) continue;
    Descriptor client(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!client) continue;
    passages_.emplace_back([this, client = std::move(client)](std::stop_token ending) mutable {
      Passage(*this, std::move(client), std::move(ending)).run();
    });
  }
}

void Relay::damage_transfer(Damage damage, std::size_t after_bytes) {
  const std::scoped_lock lock(mutex_);
  plan_ = {damage, after_bytes};
}

bool Relay::has_done_damage() const {
  const std::scoped_lock lock(mutex_);
  return !plan_;
}

std::optional<Relay::Damage> Relay::take_damage(std::size_t bytes_carried) {
  const std::scoped_lock lock(mutex_);
  if (!plan_ || bytes_carried < plan_->after_bytes) return std::nullopt;
  return std::exchange(plan_, std::nullopt)->damage;
}

}  // namespace p2hp::test

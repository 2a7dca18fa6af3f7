#include "apps/p2hp/posix/signals.hpp"

#include <atomic>
#include <cstdio>

namespace p2hp::cli {
namespace {

std::atomic<int> noted_signal = 0;

}  // namespace

CaughtSignals::CaughtSignals(void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART | SA_RESETHAND;
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    ::sigaction(number, nullptr, &earlier_[number]);
    if (earlier_[number].sa_handler != SIG_IGN) ::sigaction(number, &action, nullptr);
  }
}

void CaughtSignals::release() {
  for (const auto& [number, action] : earlier_) ::sigaction(number, &action, nullptr);
  earlier_.clear();
}

Interruption::Interruption() : caught_([](int number) { noted_signal = number; }) {}

Interruption::~Interruption() {
  caught_.release();
  if (noted_signal == 0) return;
  std::fflush(stdout);
  std::raise(noted_signal);
}

int Interruption::signal() {
  return noted_signal;
}

}  // namespace p2hp::cli

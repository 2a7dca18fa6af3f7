#include "tests/end_to_end/follow/gate.hpp"

#include <csignal>
#include <random>

#include "tests/end_to_end/use/sleepers.hpp"

namespace p2hp::test {
namespace {

bool wake(const std::string& seconds) {
  const std::optional<pid_t> sleeper = process_with_argument(seconds);
  return sleeper > 0 && ::kill(*sleeper, SIGKILL) == 0;
}

}  // namespace

Gate::Gate() : seconds_("1000." + std::to_string(std::random_device()())) {}

bool Gate::is_reached() const {
  return eventually([this] { return any_process_has_argument(seconds_); });
}

bool Gate::is_deserted() const {
  return eventually([this] { return !any_process_has_argument(seconds_); });
}

bool Gate::lets_one_pass() const {
  return eventually([this] { return wake(seconds_); });
}

bool Gate::stays_open_until(const std::function<bool()>& condition) const {
  return eventually([&] { return !wake(seconds_) && condition(); });
}

bool comes_to_say(const std::function<std::string()>& text, const std::string& words) {
  return eventually([&] { return text().find(words) != std::string::npos; });
}

}  // namespace p2hp::test

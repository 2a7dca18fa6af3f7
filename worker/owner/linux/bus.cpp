#include "worker/owner/linux/bus.hpp"

#include <fmt/format.h>
#include <systemd/sd-bus.h>

#include <cctype>

#include "fdtp/values/text.hpp"
#include "worker/owner/linux/system.hpp"

namespace p2hp::worker {
namespace {

constexpr Duration answer_limit = 1500ms;

struct SdBus {
  Library library{{"libsystemd.so.0", "libelogind.so.0"}, "libsystemd0"};
  P2HP_LOADED(library, sd_bus_new);
  P2HP_LOADED(library, sd_bus_set_address);
  P2HP_LOADED(library, sd_bus_set_bus_client);
  P2HP_LOADED(library, sd_bus_start);
  P2HP_LOADED(library, sd_bus_is_ready);
  P2HP_LOADED(library, sd_bus_process);
  P2HP_LOADED(library, sd_bus_wait);
  P2HP_LOADED(library, sd_bus_close);
  P2HP_LOADED(library, sd_bus_unref);
  P2HP_LOADED(library, sd_bus_call);
  P2HP_LOADED(library, sd_bus_message_new_method_call);
  P2HP_LOADED(library, sd_bus_message_set_auto_start);
  P2HP_LOADED(library, sd_bus_message_append_basic);
  P2HP_LOADED(library, sd_bus_message_peek_type);
  P2HP_LOADED(library, sd_bus_message_read_basic);
  P2HP_LOADED(library, sd_bus_message_skip);
  P2HP_LOADED(library, sd_bus_message_enter_container);
  P2HP_LOADED(library, sd_bus_message_exit_container);
  P2HP_LOADED(library, sd_bus_message_unref);
};

const SdBus& sd() {
  static const SdBus functions;
  return functions;
}

int check(int result, const std::string& peer) {
  if (result >= 0) return result;
  if (result == -ETIMEDOUT) throw Error(ErrorCode::unavailable, peer + " does not answer");
  // sd-bus gives ENXIO for a name without an owner, and EHOSTUNREACH for an unknown service.
  if (result == -ENOENT || result == -ECONNREFUSED || result == -ENXIO || result == -EHOSTUNREACH) {
    throw Error(ErrorCode::not_found, peer + " is not there");
  }
  errno = -result;
  throw os_error("cannot ask " + peer);
}

/// Enters the container that comes next, unless the one around it is at its end.
bool enter(sd_bus_message* message) {
  char type = 0;
  const char* contents = nullptr;
  return sd().sd_bus_message_peek_type(message, &type, &contents) > 0 &&
         sd().sd_bus_message_enter_container(message, type, contents) > 0;
}

template <typename Value>
Value read_basic(sd_bus_message* message, char type) {
  Value value{};
  if (sd().sd_bus_message_read_basic(message, type, &value) > 0) return value;
  throw Error(ErrorCode::protocol, "an answer on the D-Bus cannot be read");
}

}  // namespace

void Bus::Release::operator()(sd_bus* bus) const {
  sd().sd_bus_close(bus);
  sd().sd_bus_unref(bus);
}

void Bus::Release::operator()(sd_bus_message* message) const {
  sd().sd_bus_message_unref(message);
}

Bus::Bus(const std::string& address, std::string name) : name_(std::move(name)) {
  sd_bus* bus = nullptr;
  check(sd().sd_bus_new(&bus), name_);
  bus_.reset(bus);
  check(sd().sd_bus_set_address(bus, address.c_str()), name_);
  check(sd().sd_bus_set_bus_client(bus, 1), name_);
  check(sd().sd_bus_start(bus), name_);
  // A call would wait for the greeting too, but with a limit of its own that is far longer.
  const Instant deadline = Clock::now() + answer_limit;
  while (sd().sd_bus_is_ready(bus) <= 0) {
    if (check(sd().sd_bus_process(bus, nullptr), name_) > 0) continue;
    const Duration left = deadline - Clock::now();
    check(left > 0s ? sd().sd_bus_wait(bus, microseconds_in(left)) : -ETIMEDOUT, name_);
  }
}

std::string Bus::address_of_socket(const std::string& path) {
  std::string address = "unix:path=";
  for (const unsigned char letter : path) {
    const bool is_plain = std::isalnum(letter) != 0 || letter == '/';
    address += is_plain ? std::string(1, char(letter)) : fmt::format("%{:02x}", letter);
  }
  return address;
}

Bus::Message Bus::call(const Object& object, const char* method, const char* argument) {
  const std::string peer = fmt::format("{} on {}", object.service, name_);
  sd_bus_message* made = nullptr;
  check(sd().sd_bus_message_new_method_call(bus_.get(), &made, object.service, object.path,
                                            object.interface, method),
        peer);
  const Message request(made);
  check(sd().sd_bus_message_set_auto_start(made, 0), peer);
  if (argument != nullptr) check(sd().sd_bus_message_append_basic(made, 's', argument), peer);
  sd_bus_message* answer = nullptr;
  check(sd().sd_bus_call(bus_.get(), made, microseconds_in(answer_limit), nullptr, &answer), peer);
  return Message(answer);
}

/// Takes the next value, and returns the first text or number in it that has a `wanted` type.
std::string Bus::read_value(sd_bus_message* message, std::string_view wanted) {
  char type = 0;
  check(sd().sd_bus_message_peek_type(message, &type, nullptr), name_);
  std::string value;
  if ((type == 'v' || type == 'r') && enter(message)) {
    while (sd().sd_bus_message_peek_type(message, nullptr, nullptr) > 0) {
      std::string member = read_value(message, wanted);
      if (value.empty()) value = std::move(member);
    }
    check(sd().sd_bus_message_exit_container(message), name_);
  } else if (wanted.find(type) == std::string_view::npos) {
    check(sd().sd_bus_message_skip(message, nullptr), name_);
  } else if (type == 's' || type == 'o') {
    value = read_basic<const char*>(message, type);
  } else {
    value = std::to_string(type == 't' ? read_basic<std::uint64_t>(message, type)
                                       : read_basic<std::uint32_t>(message, type));
  }
  return value;
}

std::uint64_t Bus::call_for_number(const Object& object, const char* method) {
  const Message answer = call(object, method);
  if (const auto number = parse_number<std::uint64_t>(read_value(answer.get(), "tu")))
    return *number;
  throw Error(ErrorCode::protocol, fmt::format("{} answers with no number", object.service));
}

std::vector<std::string> Bus::call_for_paths(const Object& object, const char* method) {
  const Message answer = call(object, method);
  if (!enter(answer.get())) {
    throw Error(ErrorCode::protocol, fmt::format("{} answers with no list", object.service));
  }
  std::vector<std::string> paths;
  while (sd().sd_bus_message_peek_type(answer.get(), nullptr, nullptr) > 0) {
    paths.push_back(read_value(answer.get(), "o"));
  }
  return paths;
}

Bus::Properties Bus::properties_of(const Object& object) {
  const Message answer = call({object.service, object.path, "org.freedesktop.DBus.Properties"},
                              "GetAll", object.interface);
  Properties properties;
  if (!enter(answer.get())) return properties;
  while (enter(answer.get())) {
    const std::string name = read_value(answer.get(), "s");
    properties[name] = read_value(answer.get(), "sbut");
    check(sd().sd_bus_message_exit_container(answer.get()), name_);
  }
  return properties;
}

void Bus::listen_to(const char* service) {
  const std::string rule = fmt::format("type='signal',sender='{}'", service);
  call({"org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus"}, "AddMatch",
       rule.c_str());
}

bool Bus::has_news() {
  bool any = false;
  while (check(sd().sd_bus_process(bus_.get(), nullptr), name_) > 0) any = true;
  return any;
}

}  // namespace p2hp::worker

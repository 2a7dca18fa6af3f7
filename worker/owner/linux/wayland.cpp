#include <wayland-client-core.h>

#include <array>
#include <map>
#include <optional>

#include "worker/owner/linux/idle_clock.hpp"
#include "worker/owner/linux/system.hpp"

namespace p2hp::worker {
namespace {

/// The compositor tells when there has been no input for this long, and when there is some again.
constexpr std::uint32_t notice_millis = 500;

// ext-idle-notify-v1, as wayland-scanner would describe it. Its output needs the library at link
// time. The library checks only the signatures of what is sent, so the argument types stay empty.
std::array<const wl_interface*, 3> no_types{};
const std::array notification_requests = {wl_message{"destroy", "", no_types.data()}};
const std::array notification_events = {wl_message{"idled", "", no_types.data()},
                                        wl_message{"resumed", "", no_types.data()}};
const std::array notifier_requests = {wl_message{"destroy", "", no_types.data()},
                                      wl_message{"get_idle_notification", "nuo", no_types.data()}};
const wl_interface notification_interface{
    "ext_idle_notification_v1", 1, 1, notification_requests.data(), 2, notification_events.data()};
const wl_interface notifier_interface{"ext_idle_notifier_v1",   1, 2,
                                      notifier_requests.data(), 0, nullptr};

constexpr std::uint32_t get_registry_request = 1;
constexpr std::uint32_t bind_request = 0;
constexpr std::uint32_t get_idle_notification_request = 1;

struct Wayland {
  Library library{{"libwayland-client.so.0"}, "libwayland-client0"};
  P2HP_LOADED(library, wl_display_connect_to_fd);
  P2HP_LOADED(library, wl_display_disconnect);
  P2HP_LOADED(library, wl_display_roundtrip);
  P2HP_LOADED(library, wl_proxy_add_dispatcher);
  P2HP_LOADED(library, wl_proxy_destroy);
  P2HP_LOADED(library, wl_proxy_marshal_constructor_versioned);
  const wl_interface* registry =
      static_cast<wl_interface*>(library.symbol("wl_registry_interface"));
  const wl_interface* seat = static_cast<wl_interface*>(library.symbol("wl_seat_interface"));
};

const Wayland& wayland() {
  static const Wayland functions;
  return functions;
}

class IdleNotices {
 public:
  explicit IdleNotices(Descriptor socket)
      : display_(wayland().wl_display_connect_to_fd(socket.release()),
                 wayland().wl_display_disconnect) {
    if (!display_) throw os_error("cannot speak to the compositor");
    wl_proxy* const registry = make(reinterpret_cast<wl_proxy*>(display_.get()),
                                    get_registry_request, wayland().registry, nullptr);
    take_events();
    wl_proxy* const notifier = bind(registry, &notifier_interface);
    make(notifier, get_idle_notification_request, &notification_interface, nullptr, notice_millis,
         bind(registry, wayland().seat));
  }
  IdleNotices(const IdleNotices&) = delete;

  Duration quiet() {
    take_events();
    return quiet_since_ ? Clock::now() - *quiet_since_ : Duration::zero();
  }

 private:
  template <typename... Arguments>
  wl_proxy* make(wl_proxy* maker, std::uint32_t request, const wl_interface* interface,
                 Arguments... arguments) {
    wl_proxy* const made = wayland().wl_proxy_marshal_constructor_versioned(
        maker, request, interface, 1, arguments...);
    if (made == nullptr) throw os_error("cannot speak to the compositor");
    proxies_.emplace_back(made, wayland().wl_proxy_destroy);
    wayland().wl_proxy_add_dispatcher(made, on_event, this, nullptr);
    return made;
  }

  wl_proxy* bind(wl_proxy* registry, const wl_interface* interface) {
    const auto global = globals_.find(interface->name);
    if (global == globals_.end()) {
      throw Error(ErrorCode::failed, std::string("the compositor lacks ") + interface->name);
    }
    return make(registry, bind_request, interface, global->second, interface->name, 1U, nullptr);
  }

  static int on_event(const void* receiver, void* /*proxy*/, std::uint32_t /*opcode*/,
                      const wl_message* event, wl_argument* arguments) {
    auto& self = *static_cast<IdleNotices*>(const_cast<void*>(receiver));
    const std::string_view name = event->name;
    if (name == "global") self.globals_.emplace(arguments[1].s, arguments[0].u);
    if (name == "idled") self.quiet_since_ = Clock::now() - notice_millis * 1ms;
    if (name == "resumed") self.quiet_since_.reset();
    return 0;
  }

  void take_events() {
    checked(wayland().wl_display_roundtrip(display_.get()), "lost the compositor");
  }

  std::unique_ptr<wl_display, void (*)(wl_display*)> display_;
  std::vector<std::unique_ptr<wl_proxy, void (*)(wl_proxy*)>> proxies_;
  std::map<std::string, std::uint32_t> globals_;
  std::optional<Instant> quiet_since_;
};

}  // namespace

IdleClock open_wayland_clock(const fs::path& socket) {
  return [notices = std::make_shared<IdleNotices>(connect_to_socket(socket))] {
    return notices->quiet();
  };
}

}  // namespace p2hp::worker

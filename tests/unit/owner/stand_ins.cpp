#include "stand_ins.hpp"

#include <idle_protocol.h>
#include <systemd/sd-bus.h>

#include <idle_protocol.inc>

#include "worker/owner/linux/accounts.hpp"

namespace p2hp::test {
namespace {

constexpr const char* manager_path = "/org/freedesktop/login1";

Command daemon_at(const fs::path& socket, uid_t user) {
  fs::create_directories(socket.parent_path());
  Command command{{"dbus-daemon", "--session", "--nofork", "--print-address",
                   "--address=unix:path=" + socket.native()}};
  if (user == ::geteuid()) return command;
  checked(::chown(socket.parent_path().c_str(), user, -1), "cannot give the folder away");
  command.argv.insert(command.argv.begin(),
                      {"setpriv", "--pdeathsig=keep", "--reuid=" + std::to_string(user)});
  return command;
}

int list_sessions(sd_bus_message* call, const std::vector<Login>& logins) {
  sd_bus_message* reply = nullptr;
  sd_bus_message_new_method_return(call, &reply);
  sd_bus_message_open_container(reply, 'a', "(susso)");
  for (std::size_t index = 0; index < logins.size(); ++index) {
    const std::string id = std::to_string(index);
    const std::string path = manager_path + ("/session/_3" + id);
    sd_bus_message_append(reply, "(susso)", id.c_str(), logins[index].user, "ann", "seat0",
                          path.c_str());
  }
  sd_bus_message_close_container(reply);
  sd_bus_send(nullptr, reply, nullptr);
  sd_bus_message_unref(reply);
  return 1;
}

/// With the types of org.freedesktop.login1(5).
int describe(sd_bus_message* call, const Login& login) {
  // clang-format off
  return sd_bus_reply_method_return(call, "a{sv}", 13,
      "User", "(uo)", login.user, "/org/freedesktop/login1/user/self",
      "Seat", "(so)", login.is_remote ? "" : "seat0", "/",
      "ExtraDeviceAccess", "as", 1, "none",
      "VTNr", "u", 2,
      "Display", "s", login.display.c_str(),
      "Remote", "b", int(login.is_remote),
      "Type", "s", login.type.c_str(),
      "Class", "s", login.kind.c_str(),
      "Active", "b", int(login.is_active),
      "State", "s", login.is_active ? "active" : "online",
      "IdleHint", "b", int(login.is_idle),
      "IdleSinceHintMonotonic", "t", microseconds_in(login.hint_changed.time_since_epoch()),
      "LockedHint", "b", int(login.is_locked));
  // clang-format on
}

/// The notifications that clients hold. Each one's data says whether it was last told of idleness.
using Notifications = wl_list;

void add_notification(wl_client* client, wl_resource* notifier, std::uint32_t id, std::uint32_t,
                      wl_resource*) {
  wl_resource* const made = wl_resource_create(client, &ext_idle_notification_v1_interface, 1, id);
  wl_list_insert(static_cast<Notifications*>(wl_resource_get_user_data(notifier)),
                 wl_resource_get_link(made));
  wl_resource_set_destructor(made,
                             [](wl_resource* gone) { wl_list_remove(wl_resource_get_link(gone)); });
}

void bind_notifier(wl_client* client, void* notifications, std::uint32_t, std::uint32_t id) {
  static const struct ext_idle_notifier_v1_interface requests = {.get_idle_notification =
                                                                     add_notification};
  wl_resource_set_implementation(wl_resource_create(client, &ext_idle_notifier_v1_interface, 1, id),
                                 &requests, notifications, nullptr);
}

void bind_seat(wl_client* client, void*, std::uint32_t, std::uint32_t id) {
  wl_seat_send_capabilities(wl_resource_create(client, &wl_seat_interface, 1, id),
                            WL_SEAT_CAPABILITY_KEYBOARD);
}

void notify(Notifications& notifications, bool is_idle) {
  wl_resource* each = nullptr;
  wl_resource_for_each(each, &notifications) {
    if ((wl_resource_get_user_data(each) != nullptr) == is_idle) continue;
    wl_resource_set_user_data(each, is_idle ? each : nullptr);
    is_idle ? ext_idle_notification_v1_send_idled(each)
            : ext_idle_notification_v1_send_resumed(each);
  }
}

}  // namespace

StandInBus::StandInBus(const fs::path& socket, const std::string& service, uid_t user)
    : daemon_(daemon_at(socket, user)) {
  if (eventually([&] { return !daemon_.out().empty(); })) {
    thread_ = std::jthread(
        [=, this](const std::stop_token& stop) { serve(stop, socket, service, user); });
  }
  if (!eventually([&] { return is_up_.load(); }))
    throw Error(ErrorCode::failed, "no D-Bus: " + daemon_.err());
}

void StandInBus::set_logins(std::vector<Login> logins) {
  const std::scoped_lock lock(mutex_);
  logins_ = std::move(logins);
  has_news_ = true;
}

void StandInBus::serve(const std::stop_token& stop, const fs::path& socket,
                       const std::string& service, uid_t user) {
  const worker::ActingAs acting(user);
  sd_bus* bus = nullptr;
  sd_bus_new(&bus);
  sd_bus_set_address(bus, ("unix:path=" + socket.native()).c_str());
  sd_bus_set_bus_client(bus, 1);
  sd_bus_set_trusted(bus, 1);
  sd_bus_start(bus);
  const auto on_message = [](sd_bus_message* message, void* self, sd_bus_error*) {
    return static_cast<StandInBus*>(self)->answer(message);
  };
  sd_bus_add_filter(bus, nullptr, on_message, this);
  is_up_ = sd_bus_request_name(bus, service.c_str(), 0) >= 0;
  while (!stop.stop_requested()) {
    if (has_news_.exchange(false)) {
      sd_bus_emit_signal(bus, manager_path, "org.freedesktop.login1.Manager", "SessionNew", "so",
                         "0", "/");
    }
    if (sd_bus_process(bus, nullptr) <= 0) sd_bus_wait(bus, 20'000);
  }
  sd_bus_close_unref(bus);
}

int StandInBus::answer(sd_bus_message* call) {
  const auto is = [&](const char* interface, const char* method) {
    return sd_bus_message_is_method_call(call, interface, method) > 0;
  };
  const std::scoped_lock lock(mutex_);
  if (is("org.gnome.Mutter.IdleMonitor", "GetIdletime"))
    return sd_bus_reply_method_return(call, "t", quiet_millis_.load());
  if (is("org.freedesktop.ScreenSaver", "GetSessionIdleTime")) {
    return sd_bus_reply_method_return(call, "u", std::uint32_t(quiet_millis_));
  }
  if (is("org.freedesktop.login1.Manager", "ListSessions")) return list_sessions(call, logins_);
  if (!is("org.freedesktop.DBus.Properties", "GetAll")) return 0;
  const std::size_t index = std::string_view(sd_bus_message_get_path(call)).back() - '0';
  return index < logins_.size() ? describe(call, logins_[index]) : 0;
}

StandInCompositor::StandInCompositor(const fs::path& socket) {
  fs::create_directories(socket.parent_path());
  wl_display* const display = wl_display_create();
  checked(wl_display_add_socket(display, socket.c_str()), "cannot listen on " + socket.native());
  thread_ = std::jthread([this, display](const std::stop_token& stop) {
    Notifications notifications;
    wl_list_init(&notifications);
    wl_global_create(display, &wl_seat_interface, 1, nullptr, bind_seat);
    wl_global_create(display, &ext_idle_notifier_v1_interface, 1, &notifications, bind_notifier);
    while (!stop.stop_requested()) {
      notify(notifications, is_idle_);
      wl_display_flush_clients(display);
      wl_event_loop_dispatch(wl_display_get_event_loop(display), 20);
    }
    wl_display_destroy_clients(display);
    wl_display_destroy(display);
  });
}

}  // namespace p2hp::test

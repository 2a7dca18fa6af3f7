find_library(P2HP_SYSTEMD systemd REQUIRED)
find_library(P2HP_WAYLAND_SERVER wayland-server REQUIRED)
find_program(P2HP_WAYLAND_SCANNER wayland-scanner REQUIRED)
find_file(P2HP_IDLE_PROTOCOL ext-idle-notify-v1.xml REQUIRED
  PATHS ${CMAKE_SYSTEM_PREFIX_PATH} PATH_SUFFIXES share/wayland-protocols/staging/ext-idle-notify)

# The stand-in compositor takes the protocol from its official description.
add_custom_command(OUTPUT idle_protocol.h idle_protocol.inc
  COMMAND ${P2HP_WAYLAND_SCANNER} server-header ${P2HP_IDLE_PROTOCOL} idle_protocol.h
  COMMAND ${P2HP_WAYLAND_SCANNER} private-code ${P2HP_IDLE_PROTOCOL} idle_protocol.inc)

p2hp_test(owner
  SOURCES desk.cpp idle_protocol.h presence_test.cpp rules_test.cpp stand_ins.cpp
  USES p2hp_worker_owner ${P2HP_SYSTEMD} ${P2HP_WAYLAND_SERVER})
target_include_directories(owner_test SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(owner_test p2hp)

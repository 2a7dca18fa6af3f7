p2hp_library(p2hp_security_scene SOURCES line.cpp scene.cpp USES p2hp_fixtures p2hp_loopback)
target_compile_options(p2hp_security_scene PRIVATE -O0)

p2hp_test(security SOURCES connections_test.cpp privileges_test.cpp roles_test.cpp
          USES p2hp_security_scene p2hp_control_wire)
add_dependencies(security_test p2hp)

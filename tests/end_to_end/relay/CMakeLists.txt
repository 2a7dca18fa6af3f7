p2hp_test(relay SOURCES doors_test.cpp USES p2hp_security_scene p2hp_worker_relay)
add_dependencies(relay_test p2hp)

p2hp_test(relay_gangs SOURCES gangs_test.cpp USES p2hp_fdtp)
target_compile_definitions(relay_gangs_test PRIVATE "P2HP_RING=\"$<TARGET_FILE:ring_program>\"")
add_dependencies(relay_gangs_test p2hp ring_program)

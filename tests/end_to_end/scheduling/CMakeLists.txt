p2hp_test(scheduling SOURCES scheduling_test.cpp USES p2hp_observations)
add_dependencies(scheduling_test p2hp)

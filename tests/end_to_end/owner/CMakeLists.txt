p2hp_test(resting SOURCES resting_test.cpp USES p2hp_observations)
add_dependencies(resting_test p2hp probing_subtask)

p2hp_test(owners_limits SOURCES limits_test.cpp USES p2hp_fdtp p2hp_observations)
add_dependencies(owners_limits_test p2hp)

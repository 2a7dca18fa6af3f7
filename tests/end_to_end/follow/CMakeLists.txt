p2hp_library(p2hp_follower SOURCES gate.cpp terminal.cpp USES p2hp_observations)
target_compile_options(p2hp_follower PRIVATE -O0)

p2hp_test(follow SOURCES live_test.cpp outputs_test.cpp why_test.cpp
  USES p2hp_fdtp p2hp_follower)
add_dependencies(follow_test p2hp)

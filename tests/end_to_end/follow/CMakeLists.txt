p2hp_test(follow
  SOURCES gate.cpp live_test.cpp outputs_test.cpp terminal.cpp why_test.cpp
  USES p2hp_observations)
add_dependencies(follow_test p2hp)

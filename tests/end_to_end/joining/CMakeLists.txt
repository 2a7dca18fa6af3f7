p2hp_library(p2hp_pretended_pc SOURCES pretended_pc.cpp USES p2hp_fixtures)

p2hp_test(joining
  SOURCES joining_test.cpp members_test.cpp
  USES p2hp_observations p2hp_pretended_pc)
add_dependencies(joining_test p2hp)

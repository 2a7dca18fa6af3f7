p2hp_test(replay SOURCES replay_test.cpp)
add_dependencies(replay_test p2hp)

p2hp_library(p2hp_simulated_table
  SOURCES experiments.cpp simulated_table.cpp switchboard.cpp
  USES p2hp_dht p2hp_dht_client)

add_executable(simulate_table main.cpp)
target_link_libraries(simulate_table PRIVATE p2hp_simulated_table)

p2hp_test(kademlia
  SOURCES consistency_test.cpp experiments_test.cpp kademlia_test.cpp liars_test.cpp
  USES p2hp_simulated_table)

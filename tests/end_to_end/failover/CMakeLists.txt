p2hp_library(p2hp_failover_fixtures SOURCES sited_pool.cpp witness.cpp USES p2hp_fault_fixtures)
target_compile_options(p2hp_failover_fixtures PRIVATE -O0)

add_executable(failover_test ../faults/main.cpp chaos_test.cpp members_test.cpp sites_test.cpp)
target_compile_options(failover_test PRIVATE -O0)
target_link_libraries(failover_test PRIVATE p2hp_failover_fixtures p2hp_catch)
target_compile_definitions(failover_test PRIVATE "P2HP_RING=\"$<TARGET_FILE:ring_program>\""
                                                 "P2HP_SLOW_SYNC=\"$<TARGET_FILE:slow_sync>\"")
add_dependencies(failover_test p2hp ring_program slow_sync)

p2hp_test_tags(failover_test failover files majority members chaos)
if(NOT P2HP_SANITIZERS)
  p2hp_test_tags(failover_test failover master disk)
endif()

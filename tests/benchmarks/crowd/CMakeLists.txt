add_executable(crowd lent_pc.cpp main.cpp)
target_link_libraries(crowd PRIVATE p2hp_datapool_client p2hp_timed_pc)

p2hp_test(crowd SOURCES crowd_test.cpp)
target_compile_definitions(crowd_test PRIVATE "P2HP_CROWD=\"$<TARGET_FILE:crowd>\"")
add_dependencies(crowd_test crowd p2hp)

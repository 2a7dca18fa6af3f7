p2hp_library(p2hp_fault_fixtures SOURCES held_tasks.cpp lan.cpp process_table.cpp relay.cpp
             USES p2hp_fixtures Threads::Threads)
target_compile_options(p2hp_fault_fixtures PRIVATE -O0)

add_executable(faults_workload workload.cpp)
target_link_libraries(faults_workload PRIVATE p2hp::main p2hp::sub)

add_executable(faults_test main.cpp chaos_test.cpp domains_test.cpp links_test.cpp server_test.cpp
                           workers_test.cpp)
target_compile_options(faults_test PRIVATE -O0)
target_compile_definitions(faults_test PRIVATE "P2HP_WORKLOAD=\"$<TARGET_FILE:faults_workload>\"")
target_link_libraries(faults_test PRIVATE p2hp_fault_fixtures p2hp_catch)
add_dependencies(faults_test faults_workload p2hp p2hp-clustalw)

p2hp_test_tags(faults_test faults workers dispatchers monitors server links chaos_clustalw chaos_subtasks)
set_tests_properties(faults_chaos_clustalw PROPERTIES PROCESSORS 2)

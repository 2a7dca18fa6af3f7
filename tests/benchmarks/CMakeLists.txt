# The programs that scripts/bench needs beside the product's.

add_executable(bench_subtask subtask.cpp)
target_link_libraries(bench_subtask PRIVATE p2hp::sub)
add_executable(bench_main_task main_task.cpp)
target_link_libraries(bench_main_task PRIVATE p2hp::main)
add_executable(bench_table table_load.cpp)
target_link_libraries(bench_table PRIVATE p2hp::main)

add_executable(delay_line delay_line.cpp)
target_link_libraries(delay_line PRIVATE p2hp_fdtp)

add_executable(clustalw_simulation clustalw_simulation.cpp)
target_link_libraries(clustalw_simulation PRIVATE clustalw_input clustalw_job p2hp_simulator)

add_subdirectory(crowd)

add_executable(probing_subtask probing_subtask.cpp)
target_link_libraries(probing_subtask PRIVATE p2hp::sub p2hp_base)

p2hp_test(tasks SOURCES command_test.cpp subtask_test.cpp
          USES p2hp_main_task_fixture p2hp_fault_fixtures p2hp_fdtp)
add_dependencies(tasks_test p2hp probing_subtask)

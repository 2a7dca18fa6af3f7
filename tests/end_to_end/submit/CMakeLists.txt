add_executable(doubling_subtask doubling_subtask.cpp)
target_link_libraries(doubling_subtask PRIVATE p2hp::sub)

p2hp_test(submit SOURCES jobs_test.cpp sources_test.cpp USES p2hp_fdtp p2hp_observations)
add_dependencies(submit_test p2hp doubling_subtask)
set_source_files_properties(sources_test.cpp PROPERTIES COMPILE_DEFINITIONS
  "DOUBLING_SUBTASK=\"${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/doubling_subtask\"")

# The pool must be on another machine, so it runs in network namespaces like the fault tests.
p2hp_test(switching_off OWN_MAIN SOURCES switching_off_test.cpp ../faults/main.cpp
          USES p2hp_fault_fixtures)
add_dependencies(switching_off_test p2hp)

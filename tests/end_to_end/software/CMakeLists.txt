add_executable(without_namespaces without_namespaces.cpp)
target_link_libraries(without_namespaces PRIVATE p2hp_fixtures p2hp_worker_os)

p2hp_library(p2hp_isolated_worker SOURCES isolated_worker.cpp USES p2hp_fixtures)
target_compile_definitions(p2hp_isolated_worker PRIVATE
  "WITHOUT_NAMESPACES=\"${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/without_namespaces\"")

p2hp_test(software SOURCES software_test.cpp USES p2hp_isolated_worker)
add_dependencies(software_test p2hp without_namespaces)

p2hp_test(conda SOURCES conda_test.cpp USES p2hp_isolated_worker)
add_dependencies(conda_test p2hp without_namespaces)
set_tests_properties(conda PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: ")

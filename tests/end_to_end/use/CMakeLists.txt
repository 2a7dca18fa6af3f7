add_executable(scripted_subtask scripted_subtask.cpp)
target_link_libraries(scripted_subtask PRIVATE p2hp::sub)

p2hp_library(p2hp_observations SOURCES reports.cpp sleepers.cpp USES p2hp_fixtures)
target_compile_options(p2hp_observations PRIVATE -O0)

p2hp_test(use
  SOURCES clustalw_test.cpp data_test.cpp package_test.cpp pool_test.cpp private_pool_test.cpp
          run_test.cpp sdk_test.cpp
  USES p2hp::main p2hp_observations)
add_dependencies(use_test p2hp p2hp-clustalw scripted_subtask)

set_source_files_properties(sdk_test.cpp PROPERTIES COMPILE_DEFINITIONS
  "SCRIPTED_SUBTASK=\"${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/scripted_subtask\"")
set_property(SOURCE package_test.cpp PROPERTY COMPILE_DEFINITIONS
  "CMAKE_PROGRAM=\"${CMAKE_COMMAND}\"" "BUILD_FOLDER=\"${PROJECT_BINARY_DIR}\""
  "GENERATOR=\"${CMAKE_GENERATOR}\"" "COMPILER=\"${CMAKE_CXX_COMPILER}\""
  "COMPILER_FLAGS=\"${CMAKE_CXX_FLAGS}\"")

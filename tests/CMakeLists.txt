find_path(P2HP_CATCH_INCLUDE catch2/catch.hpp REQUIRED)
include_directories(SYSTEM ${P2HP_CATCH_INCLUDE})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")

# Catch2's implementation, without a main function, and with the usual one.
add_library(p2hp_catch STATIC catch/implementation.cpp)
target_compile_options(p2hp_catch PRIVATE -O0)
add_library(p2hp_catch_main STATIC catch/main.cpp)
target_link_libraries(p2hp_catch_main PUBLIC p2hp_catch)

add_subdirectory(fixtures)

# p2hp_test(NAME SOURCES ... [USES ...] [OWN_MAIN])
function(p2hp_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "OWN_MAIN" "" "SOURCES;USES")
  add_executable(${name}_test ${arg_SOURCES})
  target_compile_options(${name}_test PRIVATE -O0) # Catch2's macros compile three times faster
  target_link_libraries(${name}_test PRIVATE ${arg_USES} p2hp_fixtures
                        $<IF:$<BOOL:${arg_OWN_MAIN}>,p2hp_catch,p2hp_catch_main>)
  set_property(GLOBAL APPEND PROPERTY P2HP_TEST_PROGRAMS ${name}_test)
  add_test(NAME ${name} COMMAND ${name}_test)
  set_tests_properties(${name} PROPERTIES TIMEOUT 900)
endfunction()

# p2hp_test_tags(PROGRAM PREFIX TAG...)
# For cases that mostly wait: each tag is an entry of its own, so `ctest -j` runs them side by side.
function(p2hp_test_tags program prefix)
  foreach(tag IN LISTS ARGN)
    add_test(NAME ${prefix}_${tag} COMMAND ${program} --warn NoTests "[${tag}]")
    set_tests_properties(${prefix}_${tag} PROPERTIES TIMEOUT 900)
  endforeach()
endfunction()

add_subdirectory(unit)
add_subdirectory(simulation)
add_subdirectory(fuzz)
add_subdirectory(end_to_end)
add_subdirectory(benchmarks)

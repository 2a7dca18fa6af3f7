# About half of a source file's time goes to headers that nearly all files include, so those are
# compiled once. Only libraries' and generated headers belong here: each file names the rest itself.

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 raises these inside a precompiled std::string, for a plain move or append.
  set(false_alarms -Wno-array-bounds -Wno-stringop-overflow -Wno-stringop-overread)
endif()

# p2hp_precompile(NAME HEADERS ... FOR TARGET...)
#
# The headers are read with the flags of NAME, which must match those of the targets. Targets that
# this configuration lacks are passed over.
function(p2hp_precompile name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;FOR")
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp")
  set(headers algorithm array chrono deque filesystem functional map memory mutex optional random
              ranges set span string thread unordered_map variant vector ${arg_HEADERS})
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  target_precompile_headers(${name} PRIVATE ${headers})
  foreach(target IN LISTS arg_FOR)
    if(TARGET ${target})
      target_precompile_headers(${target} REUSE_FROM ${name})
      target_compile_options(${target} PRIVATE ${false_alarms})
    endif()
  endforeach()
endfunction()

p2hp_precompile(p2hp_common_headers HEADERS fmt/format.h fdtp/schema/message.pb.h
  FOR p2hp_cli p2hp_component p2hp_control p2hp_datapool p2hp_datapool_client p2hp_dht
      p2hp_dispatcher p2hp_fdtp p2hp_internet p2hp_main p2hp_monitor p2hp_relay
      p2hp_relay_protocol p2hp_simulated_table p2hp_simulator p2hp_swarm p2hp_table p2hp_worker
      p2hp_worker_core p2hp_worker_relay)
target_link_libraries(p2hp_common_headers PRIVATE p2hp_wire)

if(P2HP_BUILD_TESTS)
  get_property(tests GLOBAL PROPERTY P2HP_TEST_PROGRAMS)
  p2hp_precompile(p2hp_test_headers HEADERS catch2/catch.hpp FOR ${tests})
  target_include_directories(p2hp_test_headers SYSTEM PRIVATE ${P2HP_CATCH_INCLUDE})
  set_target_properties(p2hp_test_headers PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(p2hp_test_headers PRIVATE -O0 -fPIE)
endif()

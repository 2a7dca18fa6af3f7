# The test suite runs each target on mutants of its samples; scripts/fuzz runs them under libFuzzer.
p2hp_library(p2hp_fuzz_targets
  SOURCES api_targets.cpp catalogue.cpp channel_targets.cpp clustalw_targets.cpp gang_targets.cpp
          holder_targets.cpp job_file_targets.cpp job_targets.cpp mpi_targets.cpp pc_targets.cpp
          relay_targets.cpp
  USES clustalw_command clustalw_job p2hp_cli p2hp_dht p2hp_loopback p2hp_mpi)
target_compile_options(p2hp_fuzz_targets PRIVATE -O0)

p2hp_test(fuzz SOURCES mutation_test.cpp USES p2hp_fuzz_targets)

# Only scripts/fuzz links it, but it is compiled and linted with the rest.
add_library(p2hp_fuzzer_entry OBJECT libfuzzer/main.cpp)
target_link_libraries(p2hp_fuzzer_entry PRIVATE p2hp_fuzz_targets)

p2hp_library(p2hp_fuzz_targets SOURCES targets.cpp USES p2hp_loopback p2hp_monitor)
target_compile_options(p2hp_fuzz_targets PRIVATE -O0)

p2hp_test(fuzz SOURCES mutation_test.cpp USES p2hp_fuzz_targets)

# Results must match ClustalW's to the last bit, so no multiplication is fused with an addition.
add_compile_options(-ffp-contract=off)

p2hp_library(clustalw_sequences SOURCES sequences/sequence.cpp)
target_include_directories(clustalw_sequences PUBLIC "${PROJECT_SOURCE_DIR}/fdtp/include")
target_compile_definitions(clustalw_sequences PUBLIC FMT_HEADER_ONLY)

p2hp_library(clustalw_pairwise
  SOURCES kernel/selection.cpp pairwise/band.cpp pairwise/local_ends.cpp
          pairwise/matrices.cpp pairwise/pair_aligner.cpp pairwise/path.cpp
          pairwise/scoring.cpp pairwise/similarity.cpp
  USES clustalw_sequences)

p2hp_library(clustalw_input SOURCES sequences/fasta.cpp sequences/text_file.cpp
             USES clustalw_sequences ZLIB::ZLIB)

p2hp_library(clustalw_progressive
  SOURCES alignment/layouts.cpp alignment/score.cpp progressive/crew.cpp progressive/group.cpp
          progressive/half_pass.cpp progressive/matrices.cpp progressive/merge_path.cpp
          progressive/merge_rules.cpp progressive/profile_kernels.cpp progressive/profile_pair.cpp
          progressive/progressive.cpp tree/kinship.cpp tree/rooted_tree.cpp tree/rooting.cpp
  USES clustalw_pairwise Threads::Threads)

# Highway's own dispatch needs its shared library, which a volunteer's PC lacks. So the kernels are
# compiled once per instruction set, and kernel/selection.cpp tests the CPU for these same flags.
function(clustalw_kernel instruction_set)
  set(name clustalw_kernel_${instruction_set})
  add_library(${name} OBJECT kernel/row_scan.cpp progressive/sweep.cpp alignment/pair_sums.cpp)
  target_link_libraries(${name} PRIVATE clustalw_sequences)
  target_compile_options(${name} PRIVATE ${ARGN})
  target_compile_definitions(${name} PRIVATE P2HP_INSTRUCTION_SET=${instruction_set}
                             HWY_COMPILE_ONLY_STATIC HWY_DISABLE_PCLMUL_AES HWY_DISABLE_F16C)
  # Unoptimised, Highway turns on assertions that need its library.
  target_compile_definitions(${name} PRIVATE $<$<NOT:$<CONFIG:Release>>:HWY_IS_DEBUG_BUILD=0>)
  if(P2HP_SANITIZERS STREQUAL "thread")
    # It shares nothing between threads, and instrumented it would take most of the tests' time.
    target_compile_options(${name} PRIVATE -fno-sanitize=thread -O2)
  endif()
  target_sources(clustalw_pairwise PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  # Highway marks its NEON functions so, and g++ inlines them only into the like. No such
  # instruction is used.
  set(baseline_flags -march=armv8-a+crypto)
endif()
clustalw_kernel(baseline ${baseline_flags})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set(avx2_flags -mavx2 -mbmi -mbmi2 -mfma)
  clustalw_kernel(sse4 -msse4.2)
  clustalw_kernel(avx2 ${avx2_flags})
  clustalw_kernel(avx512 ${avx2_flags} -mavx512f -mavx512vl -mavx512dq -mavx512bw)
  target_compile_definitions(clustalw_kernel_avx2 PRIVATE P2HP_HALVED_SET=sse4)
  target_compile_definitions(clustalw_kernel_avx512 PRIVATE P2HP_HALVED_SET=avx2)
endif()

p2hp_library(clustalw_tree SOURCES tree/dnd.cpp tree/neighbour_joining.cpp USES clustalw_pairwise)

p2hp_library(clustalw_job
  SOURCES job/agent_link.cpp job/collector.cpp job/in_process.cpp job/messages.cpp job/plan.cpp
          job/range_aligner.cpp
  USES clustalw_pairwise)

p2hp_library(clustalw_pairwise_stage SOURCES job/agent.cpp job/pairwise_stage.cpp
             USES clustalw_job p2hp::main p2hp_base)

p2hp_library(clustalw_command
  SOURCES command/console.cpp command/flag.cpp command/options.cpp command/output_file.cpp
          command/pair_lines.cpp command/stages.cpp tree/newick.cpp
  USES clustalw_input clustalw_progressive clustalw_tree p2hp_base)

add_executable(p2hp-clustalw main_task.cpp)
target_link_libraries(p2hp-clustalw PRIVATE clustalw_command clustalw_pairwise_stage)

add_executable(p2hp-clustalw-subtask subtask.cpp)
target_link_libraries(p2hp-clustalw-subtask PRIVATE clustalw_job p2hp::sub)
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT P2HP_SANITIZERS)
  # Every PC of a pool has to fetch it.
  target_link_options(p2hp-clustalw-subtask PRIVATE LINKER:--gc-sections,--strip-all)
endif()

add_executable(p2hp-clustalw-agent agent.cpp job/pool_job.cpp)
target_link_libraries(p2hp-clustalw-agent PRIVATE clustalw_job p2hp::main)
add_dependencies(p2hp-clustalw p2hp-clustalw-agent p2hp-clustalw-subtask)

# Loading shared libraries would take longer than a small family does.
target_link_options(p2hp-clustalw PRIVATE LINKER:--as-needed -static-libstdc++ -static-libgcc)

install(TARGETS p2hp-clustalw p2hp-clustalw-agent p2hp-clustalw-subtask)

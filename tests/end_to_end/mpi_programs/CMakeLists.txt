add_executable(mpi_programs_test ../faults/main.cpp compilers_test.cpp mpi_pool.cpp mpich_test.cpp
                                 outcomes_test.cpp trunk.cpp)
target_compile_options(mpi_programs_test PRIVATE -O0)
target_link_libraries(mpi_programs_test PRIVATE p2hp_fault_fixtures p2hp_catch)
add_dependencies(mpi_programs_test installable)
set_property(SOURCE compilers_test.cpp PROPERTY COMPILE_DEFINITIONS
  "CMAKE_PROGRAM=\"${CMAKE_COMMAND}\"" "BUILD_FOLDER=\"${PROJECT_BINARY_DIR}\""
  "GENERATOR=\"${CMAKE_GENERATOR}\"" "COMPILER_FLAGS=\"${CMAKE_CXX_FLAGS}\"")

p2hp_test_tags(mpi_programs_test mpi programs mpich)

# The tests build it with p2hp-mpicxx. This is so that it is linted with the rest.
add_library(mpi_scenes OBJECT programs/scenes.cpp)
target_link_libraries(mpi_scenes PRIVATE p2hp::mpi)

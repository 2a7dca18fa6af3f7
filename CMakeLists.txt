cmake_minimum_required(VERSION 3.25)
project(p2hp VERSION 0.1.0 LANGUAGES CXX)

option(P2HP_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(P2HP_WARNINGS_AS_ERRORS "Fail the build on any compiler warning" OFF)

include(GNUInstallDirs)
include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(fdtp)
add_subdirectory(datapool)
add_subdirectory(monitor)
add_subdirectory(dispatcher)
add_subdirectory(worker)
add_subdirectory(sdk)
add_subdirectory(apps)
include(cmake/install.cmake)

if(P2HP_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

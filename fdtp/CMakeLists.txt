# What a subtask program and the launcher may use: nothing here needs a shared library.
p2hp_library(p2hp_base SOURCES posix/descriptor.cpp posix/files.cpp)
target_include_directories(p2hp_base PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")

set(public_headers "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
                   "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>"
                   "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/fdtp/include>")

# The class Table, which both APIs and the `p2hp` command have.
p2hp_library(p2hp_table
  SOURCES table/errand.cpp table/files.cpp table/table.cpp table/through_door.cpp
          table/whole_file.cpp)
target_link_libraries(p2hp_table PRIVATE p2hp_base)
target_include_directories(p2hp_table PUBLIC ${public_headers})

# SubAPI. A program that links it needs nothing but glibc.
p2hp_library(p2hp_sub SOURCES sub/serve.cpp sub/slot_socket.cpp sub/subtask.cpp)
target_link_libraries(p2hp_sub PRIVATE p2hp_base p2hp_table)
target_link_options(p2hp_sub INTERFACE -static-libstdc++ -static-libgcc)

# SubAPI for C; and the same as one shared library that needs only glibc, for other languages.
add_library(p2hp_c STATIC sub/c_api.cpp)
target_link_libraries(p2hp_c PRIVATE p2hp_sub)
add_library(p2hp_ffi SHARED $<TARGET_OBJECTS:p2hp_c>)
target_link_libraries(p2hp_ffi PRIVATE p2hp_sub)
target_link_options(p2hp_ffi PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/sub/ffi.map")
foreach(api IN ITEMS c ffi)
  target_include_directories(p2hp_${api} PUBLIC ${public_headers})
  set_target_properties(p2hp_${api} PROPERTIES EXPORT_NAME ${api})
  add_library(p2hp::${api} ALIAS p2hp_${api})
endforeach()
install(TARGETS p2hp_c p2hp_ffi EXPORT p2hp COMPONENT sdk)

# MainAPI and ComLib. Berkeley DB stays out: a private pool is started by running `p2hp`.
p2hp_library(p2hp_main
  SOURCES main/com_lib.cpp main/job.cpp main/job_file_writer.cpp main/options.cpp
          main/output_files.cpp main/pool.cpp main/programs.cpp main/progress.cpp
          main/result_stream.cpp main/resumption.cpp main/table.cpp main/workpile.cpp)
target_link_libraries(p2hp_main PRIVATE p2hp_datapool_client p2hp_table)

# The component SDK.
p2hp_library(p2hp_component
  SOURCES component/control.cpp component/event_receiver.cpp component/loop.cpp
          component/scheduler.cpp component/server.cpp)
target_link_libraries(p2hp_component PRIVATE p2hp_datapool_client p2hp_control)

foreach(api IN ITEMS component main sub)
  target_include_directories(p2hp_${api} PUBLIC ${public_headers})
  target_compile_features(p2hp_${api} PUBLIC cxx_std_20)
  set_target_properties(p2hp_${api} PROPERTIES EXPORT_NAME ${api})
  if(NOT TARGET p2hp::${api}) # cmake/subproject.cmake has its own p2hp::main
    add_library(p2hp::${api} ALIAS p2hp_${api})
  endif()
endforeach()

add_subdirectory(python)
add_subdirectory(mpi)

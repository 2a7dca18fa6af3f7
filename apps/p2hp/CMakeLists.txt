p2hp_library(p2hp_cli
  SOURCES command.cpp
  USES p2hp_control p2hp_http p2hp_datapool p2hp_datapool_client p2hp_dispatcher p2hp_monitor p2hp_worker)
target_link_libraries(p2hp_cli PRIVATE p2hp_dht p2hp_dht_client p2hp_relay p2hp_swarm)
target_compile_definitions(p2hp_cli PRIVATE "P2HP_VERSION=\"${PROJECT_VERSION}\"")
foreach(folder IN ITEMS api cluster commands dashboard each follow help kv manage mpiexec node output
                        posix prefs programs replay submit volunteer)
  add_subdirectory(${folder})
endforeach()

add_executable(p2hp main.cpp)
target_link_libraries(p2hp PRIVATE p2hp_cli)
target_link_options(p2hp PRIVATE -static-libstdc++ -static-libgcc)
install(TARGETS p2hp)

# p2hp-mpiexec is another name of the same program.
add_custom_command(TARGET p2hp POST_BUILD
  COMMAND "${CMAKE_COMMAND}" -E create_symlink p2hp "$<TARGET_FILE_DIR:p2hp>/p2hp-mpiexec")
install(PROGRAMS "$<TARGET_FILE_DIR:p2hp>/p2hp-mpiexec" TYPE BIN COMPONENT program)

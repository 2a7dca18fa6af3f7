p2hp_library(p2hp_cli
  SOURCES arguments.cpp
          commands/backup.cpp commands/data.cpp commands/job.cpp commands/join.cpp
          commands/members.cpp commands/reports.cpp commands/submit.cpp commands/up.cpp
          node/daemon.cpp node/janitor.cpp node/log.cpp node/node.cpp node/settings.cpp
          output/job_output.cpp output/reorder_buffer.cpp output/table.cpp
  USES p2hp_datapool p2hp_datapool_client p2hp_dispatcher p2hp_monitor p2hp_worker)
target_compile_definitions(p2hp_cli PRIVATE "P2HP_VERSION=\"${PROJECT_VERSION}\"")

add_executable(p2hp main.cpp)
target_link_libraries(p2hp PRIVATE p2hp_cli)
install(TARGETS p2hp)

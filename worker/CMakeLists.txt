add_subdirectory(os)

p2hp_schema(p2hp_spool PROTOS core/spool.proto USES p2hp_wire)

p2hp_library(p2hp_worker
  SOURCES core/dispatcher_link.cpp core/held_job.cpp core/worker.cpp
          shell/cache.cpp shell/command_line.cpp shell/errands.cpp shell/heartbeat.cpp
          shell/job_folder.cpp shell/service.cpp shell/slot.cpp shell/warm_program.cpp
  USES p2hp_blobs p2hp_datapool_client p2hp_spool p2hp_worker_os)
target_compile_definitions(p2hp_worker PRIVATE "P2HP_VERSION=\"${PROJECT_VERSION}\"")

add_subdirectory(software)

add_subdirectory(os)
add_subdirectory(owner)
add_subdirectory(software)

p2hp_schema(p2hp_spool PROTOS core/spool.proto USES p2hp_wire)

p2hp_library(p2hp_worker_core
  SOURCES core/allowance.cpp core/checkpoints.cpp core/dispatcher_link.cpp core/held_job.cpp
          core/gangs.cpp core/held_warrants.cpp core/peeks.cpp core/side_slot.cpp
          core/slot_table.cpp core/spooler.cpp core/starter.cpp core/task_queue.cpp
          core/task_terms.cpp core/worker.cpp
  USES p2hp_fdtp p2hp_spool)
target_link_libraries(p2hp_worker_core PRIVATE p2hp_gangs_wire)

p2hp_schema(p2hp_status PROTOS shell/status.proto USES p2hp_wire)

p2hp_library(p2hp_worker
  SOURCES shell/areas.cpp shell/placing.cpp shell/rounds.cpp shell/tools.cpp shell/transfers.cpp
          shell/bulletin.cpp shell/cache.cpp shell/command_run.cpp shell/disk_budget.cpp
          shell/errands.cpp shell/job_folder.cpp shell/name_reader.cpp shell/orders.cpp
          shell/program_socket.cpp shell/run_here.cpp shell/service.cpp shell/signed_bounds.cpp
          shell/sharing.cpp shell/standard_input.cpp
          shell/slot.cpp shell/spool_file.cpp shell/status_file.cpp shell/steward.cpp
          shell/subtask_attempt.cpp shell/survey.cpp shell/task_setup.cpp shell/warm_program.cpp
          shell/table_desk.cpp shell/table_door.cpp shell/table_hall.cpp shell/table_pipes.cpp
  USES p2hp_blobs p2hp_datapool_client p2hp_status p2hp_worker_core p2hp_worker_os
       p2hp_worker_software)
target_link_libraries(p2hp_worker PRIVATE p2hp_swarm)
set_source_files_properties(shell/survey.cpp PROPERTIES COMPILE_DEFINITIONS
  "P2HP_VERSION=\"${PROJECT_VERSION}\"")

p2hp_library(p2hp_worker_relay
  SOURCES relay/courier.cpp relay/dialler.cpp relay/door_socket.cpp relay/line.cpp
          relay/outgoing.cpp relay/rank_door.cpp relay/relay_desk.cpp
  USES p2hp_relay_protocol p2hp_worker_os)
target_link_libraries(p2hp_worker PUBLIC p2hp_worker_relay)

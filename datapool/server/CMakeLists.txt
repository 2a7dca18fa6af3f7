p2hp_schema(p2hp_records PROTOS ledger/records.proto ledger/tokens.proto ledger/management.proto
         ledger/sites.proto site_messages.proto
  USES p2hp_wire p2hp_control_wire)

p2hp_library(p2hp_datapool
  SOURCES file_server.cpp server.cpp this_machine.cpp writer.cpp
          backup/back_up.cpp backup/mending.cpp backup/backup_folder.cpp
          backup/record_file.cpp backup/restore.cpp backup/snapshots.cpp
          ledger/chains.cpp ledger/checkpoints.cpp ledger/commits.cpp ledger/cursors.cpp
          ledger/credit.cpp ledger/deadlines.cpp ledger/directory.cpp ledger/exclusions.cpp
          ledger/invitations.cpp ledger/feeds.cpp ledger/grants.cpp ledger/group_control.cpp
          ledger/groups.cpp ledger/handlers.cpp
          ledger/inputs.cpp ledger/job_book.cpp ledger/jobs.cpp ledger/ledger.cpp ledger/members.cpp
          ledger/names.cpp ledger/references.cpp ledger/requests.cpp ledger/restoration.cpp
          ledger/results.cpp ledger/rounds.cpp
          ledger/table_charter.cpp
          ledger/counters.cpp ledger/job_control.cpp ledger/member_control.cpp ledger/tokens.cpp
          ledger/admission.cpp ledger/temporary_workers.cpp ledger/timekeeper.cpp
          ledger/waiting_room.cpp
          store/berkeley_store.cpp store/disk_reserve.cpp store/environment.cpp store/format.cpp
  USES p2hp_blobs p2hp_records)
p2hp_schema(p2hp_claim_records PROTOS ledger/claim_records.proto USES p2hp_claims_wire)
target_sources(p2hp_datapool PRIVATE ledger/belfry.cpp ledger/claims.cpp ledger/table_keys.cpp
                                     ledger/takers.cpp)
target_link_libraries(p2hp_datapool PUBLIC p2hp_claim_records)
target_link_libraries(p2hp_datapool PRIVATE p2hp_control p2hp_dht p2hp_swarm ${P2HP_BERKELEY_DB})

p2hp_schema(p2hp_replication_wire PROTOS replication/replication.proto USES p2hp_records)
target_sources(p2hp_datapool PRIVATE
  replication/go_alone.cpp replication/office.cpp replication/replicated_environment.cpp
  replication/replication.cpp replication/roll.cpp replication/site.cpp replication/site_links.cpp
  replication/site_memory.cpp replication/stopped_store.cpp replication/view.cpp)
target_link_libraries(p2hp_datapool PUBLIC p2hp_replication_wire)

# The built-in components.
target_sources(p2hp_datapool PRIVATE
  ledger/accounts.cpp ledger/accounts_control.cpp ledger/attendance.cpp ledger/diagnostics.cpp
  ledger/events.cpp ledger/events_control.cpp ledger/job_events.cpp ledger/mailboxes.cpp
  ledger/nodes.cpp ledger/nodes_control.cpp ledger/queue_control.cpp ledger/ranks.cpp
  ledger/services.cpp ledger/services_control.cpp ledger/usage.cpp ledger/worker_groups.cpp)

# The files and the membership of several sites.
target_sources(p2hp_datapool PRIVATE
  ledger/sites.cpp site_files/courier.cpp site_files/custodian.cpp site_files/delivery.cpp
  site_files/inventory.cpp site_files/mender.cpp site_files/mirror.cpp site_files/scrub.cpp
  site_files/site_files.cpp site_files/surroundings.cpp)

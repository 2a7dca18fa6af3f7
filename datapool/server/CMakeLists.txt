p2hp_schema(p2hp_records
  PROTOS ledger/records.proto ledger/sites.proto ledger/components/management.proto
         ledger/members/tokens.proto site_messages.proto
  USES p2hp_wire p2hp_control_wire)
p2hp_schema(p2hp_claim_records PROTOS ledger/table/claim_records.proto USES p2hp_claims_wire)
p2hp_schema(p2hp_replication_wire PROTOS replication/replication.proto USES p2hp_records)

p2hp_library(p2hp_datapool
  SOURCES file_server.cpp server.cpp this_machine.cpp writer.cpp
          backup/back_up.cpp backup/backup_folder.cpp backup/mending.cpp backup/record_file.cpp
          backup/restore.cpp backup/snapshots.cpp
          ledger/counters.cpp ledger/directory.cpp ledger/handlers.cpp ledger/ledger.cpp
          ledger/requests.cpp ledger/restoration.cpp ledger/sites.cpp ledger/timekeeper.cpp
          ledger/waiting_room.cpp
          ledger/components/accounts.cpp ledger/components/accounts_control.cpp
          ledger/components/attendance.cpp ledger/components/diagnostics.cpp
          ledger/components/events.cpp ledger/components/events_control.cpp
          ledger/components/job_events.cpp ledger/components/mailboxes.cpp
          ledger/components/nodes.cpp ledger/components/nodes_control.cpp
          ledger/components/queue_control.cpp ledger/components/ranks.cpp
          ledger/components/services.cpp ledger/components/services_control.cpp
          ledger/components/usage.cpp ledger/components/worker_groups.cpp
          ledger/files/names.cpp ledger/files/references.cpp
          ledger/jobs/chains.cpp ledger/jobs/checkpoints.cpp ledger/jobs/commits.cpp
          ledger/jobs/cursors.cpp ledger/jobs/deadlines.cpp ledger/jobs/feeds.cpp
          ledger/jobs/grants.cpp ledger/jobs/group_control.cpp ledger/jobs/groups.cpp
          ledger/jobs/inputs.cpp ledger/jobs/job_book.cpp ledger/jobs/job_control.cpp
          ledger/jobs/jobs.cpp ledger/jobs/results.cpp ledger/jobs/rounds.cpp
          ledger/members/admission.cpp ledger/members/credit.cpp ledger/members/exclusions.cpp
          ledger/members/invitations.cpp ledger/members/member_control.cpp
          ledger/members/members.cpp ledger/members/temporary_workers.cpp ledger/members/tokens.cpp
          ledger/table/belfry.cpp ledger/table/claims.cpp ledger/table/table_charter.cpp
          ledger/table/table_keys.cpp ledger/table/takers.cpp
          replication/go_alone.cpp replication/office.cpp replication/replicated_environment.cpp
          replication/replication.cpp replication/roll.cpp replication/site.cpp
          replication/site_links.cpp replication/site_memory.cpp replication/stopped_store.cpp
          replication/view.cpp
          site_files/courier.cpp site_files/custodian.cpp site_files/delivery.cpp
          site_files/inventory.cpp site_files/mender.cpp site_files/mirror.cpp site_files/scrub.cpp
          site_files/site_files.cpp site_files/surroundings.cpp
          store/berkeley_store.cpp store/disk_reserve.cpp store/environment.cpp store/format.cpp
  USES p2hp_blobs p2hp_records p2hp_claim_records p2hp_replication_wire)
target_link_libraries(p2hp_datapool PRIVATE p2hp_control p2hp_dht p2hp_swarm ${P2HP_BERKELEY_DB})

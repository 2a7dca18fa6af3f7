p2hp_library(p2hp_datapool_client
  SOURCES bundles.cpp caller.cpp delivery.cpp files.cpp forecast.cpp job_calls.cpp joining.cpp lookout.cpp
          named_data.cpp obstacles.cpp paths.cpp private_pool.cpp software.cpp
          reorder_buffer.cpp result_reader.cpp session.cpp session_folder.cpp shipment.cpp
          task_sender.cpp withdrawals.cpp
          control_calls.cpp
          table/bells.cpp table/claims.cpp table/connection.cpp table/conversations.cpp
          table/lines.cpp table/sealing.cpp table/space.cpp table/values.cpp table/visit.cpp
  USES p2hp_claims_wire p2hp_dht_client p2hp_fdtp)
target_link_libraries(p2hp_datapool_client PRIVATE p2hp_control)

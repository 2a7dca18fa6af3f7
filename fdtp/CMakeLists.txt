# What a subtask program and the launcher may use: nothing here needs a shared library.
p2hp_library(p2hp_base
  SOURCES posix/descriptor.cpp posix/files.cpp slot/protocol.cpp values/fmt_library.cpp
          values/frames.cpp values/pattern.cpp values/pace.cpp values/quantities.cpp values/text.cpp
          posix/status_lines.cpp slot/table_calls.cpp values/progress_text.cpp posix/library.cpp)
target_include_directories(p2hp_base PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
# For a project that has only C, and so does not link the C++ runtime by itself.
target_link_libraries(p2hp_base INTERFACE $<$<LINK_LANGUAGE:C>:-l:libstdc++.a> $<$<LINK_LANGUAGE:C>:m>)

p2hp_schema(p2hp_wire
  PROTOS schema/data.proto schema/groups.proto schema/tools.proto schema/inquiry.proto schema/jobs.proto schema/members.proto
         schema/message.proto schema/node.proto schema/scheduling.proto schema/values.proto
         schema/management.proto)

p2hp_schema(p2hp_gangs_wire PROTOS schema/gangs.proto USES p2hp_wire)
p2hp_schema(p2hp_claims_wire PROTOS schema/claims.proto USES p2hp_wire)

p2hp_schema(p2hp_relay_wire PROTOS schema/relay.proto USES p2hp_wire)

p2hp_library(p2hp_fdtp
  SOURCES identity/certificates.cpp identity/home.cpp identity/openssl.cpp identity/renewal.cpp
          identity/signatures.cpp identity/token.cpp identity/warrants.cpp
          identity/machine.cpp identity/name_keys.cpp identity/sharing.cpp identity/statements.cpp
          messages/connection.cpp messages/envelope.cpp messages/event_loop.cpp
          messages/gate.cpp messages/known_sites.cpp messages/network.cpp
          messages/network_listening.cpp messages/network_revocations.cpp messages/network_sites.cpp
          messages/reception.cpp messages/shell.cpp
          messages/sparse_log.cpp messages/uplink.cpp
          schema/conversions.cpp schema/groups.cpp schema/job_spec.cpp schema/listing.cpp schema/outputs.cpp
          schema/task.cpp
          control/call.cpp control/text.cpp schema/chain.cpp values/shell_word.cpp values/slips.cpp
          tls/context.cpp tls/race.cpp tls/sockets.cpp tls/stream.cpp
          transfer/data_channel.cpp transfer/landing.cpp transfer/machine.cpp transfer/pipe.cpp
          transfer/channel_server.cpp transfer/throttle.cpp transfer/trailing_hasher.cpp
          values/address.cpp values/digest.cpp values/range_set.cpp
          schema/group_settings.cpp values/hours.cpp values/setting_values.cpp
  USES p2hp_base p2hp_wire OpenSSL::SSL Threads::Threads)

add_subdirectory(control)

p2hp_library(p2hp_http
  SOURCES http/client.cpp http/message.cpp http/parser.cpp http/server.cpp
  USES p2hp_fdtp)

p2hp_library(p2hp_relay_protocol
  SOURCES http/pipeline.cpp http/response_parser.cpp relay/piece.cpp relay/protocol.cpp
  USES p2hp_http p2hp_relay_wire)

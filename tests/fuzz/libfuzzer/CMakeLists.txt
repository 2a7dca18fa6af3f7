# A project of its own, which scripts/fuzz builds with clang. Only the parsers are compiled again,
# with instrumentation; the linker takes all else from the libraries of the usual build.
cmake_minimum_required(VERSION 3.25)
project(p2hp_fuzzer LANGUAGES CXX)

set(P2HP_BUILD "" CACHE PATH "A build of P2HP in which fuzz_test has been built")
cmake_path(SET root NORMALIZE "${PROJECT_SOURCE_DIR}/../../..")

set(parsers
  apps/clustalw/command/flag.cpp apps/clustalw/command/options.cpp apps/clustalw/job/messages.cpp
  apps/clustalw/sequences/fasta.cpp apps/clustalw/tree/kinship.cpp apps/clustalw/tree/newick.cpp
  apps/clustalw/tree/rooting.cpp
  apps/p2hp/output/harmless.cpp
  datapool/dht/card.cpp datapool/dht/holding.cpp datapool/dht/record.cpp datapool/dht/shelf.cpp
  datapool/server/backup/backup_folder.cpp datapool/server/backup/record_file.cpp
  datapool/server/store/format.cpp
  fdtp/control/encodings.cpp fdtp/control/fields.cpp fdtp/control/json_reader.cpp
  fdtp/control/mask.cpp fdtp/control/pattern.cpp fdtp/control/selection.cpp fdtp/control/text.cpp
  fdtp/control/writers.cpp fdtp/control/xml_reader.cpp fdtp/http/parser.cpp
  fdtp/identity/machine.cpp fdtp/identity/signatures.cpp fdtp/identity/token.cpp
  fdtp/identity/warrants.cpp
  fdtp/messages/envelope.cpp
  fdtp/http/response_parser.cpp fdtp/relay/protocol.cpp worker/relay/door_socket.cpp
  fdtp/schema/conversions.cpp fdtp/schema/job_spec.cpp fdtp/schema/listing.cpp
  fdtp/schema/outputs.cpp fdtp/schema/task.cpp
  fdtp/slot/protocol.cpp fdtp/slot/table_calls.cpp
  fdtp/transfer/data_channel.cpp fdtp/transfer/landing.cpp fdtp/transfer/machine.cpp
  fdtp/transfer/pipe.cpp fdtp/transfer/trailing_hasher.cpp
  fdtp/values/address.cpp fdtp/values/fmt_library.cpp fdtp/values/frames.cpp
  fdtp/values/pattern.cpp fdtp/values/quantities.cpp fdtp/values/range_set.cpp fdtp/values/text.cpp
  worker/os/linux/software_places.cpp
  datapool/server/ledger/components/usage.cpp fdtp/schema/group_settings.cpp
  fdtp/values/hours.cpp fdtp/values/setting_values.cpp
  worker/owner/pause.cpp worker/owner/preferences.cpp
  worker/owner/settings.cpp
  worker/shell/spool_file.cpp worker/software/relocation.cpp)
list(TRANSFORM parsers PREPEND "${root}")
file(GLOB job_file_parsers CONFIGURE_DEPENDS "${root}monitor/job_file/*.cpp")
file(GLOB generated CONFIGURE_DEPENDS "${P2HP_BUILD}/generated/*")
file(GLOB_RECURSE libraries CONFIGURE_DEPENDS "${P2HP_BUILD}/libp2hp_*.a"
     "${P2HP_BUILD}/libclustalw_*.a")

find_package(OpenSSL 3 REQUIRED)
find_package(Protobuf REQUIRED)
find_path(xml_include libxml/xmlschemas.h PATH_SUFFIXES libxml2 REQUIRED)
find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_executable(fuzzer main.cpp ${parsers} ${job_file_parsers})
target_compile_features(fuzzer PRIVATE cxx_std_20)
target_compile_options(fuzzer PRIVATE -O1 -gline-tables-only ${sanitizers})
target_include_directories(fuzzer PRIVATE "${root}" "${root}fdtp/include")
target_include_directories(fuzzer SYSTEM PRIVATE ${generated} ${xml_include})
target_link_options(fuzzer PRIVATE ${sanitizers})
target_link_libraries(fuzzer PRIVATE "$<LINK_GROUP:RESCAN,${libraries}>" protobuf::libprotobuf
                                     OpenSSL::SSL db-5.3 seccomp z)

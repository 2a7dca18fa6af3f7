target_sources(p2hp_cli PRIVATE
  daemon.cpp departure.cpp enrolment.cpp expiry.cpp janitor.cpp log.cpp node.cpp renewer.cpp
  roles.cpp service_unit.cpp settings.cpp site.cpp starting.cpp succession.cpp table_host.cpp)

list(JOIN P2HP_SERVICE_POLICY "\\n" policy)
set_source_files_properties(service_unit.cpp TARGET_DIRECTORY p2hp_cli PROPERTIES
  COMPILE_DEFINITIONS "P2HP_SERVICE_POLICY=\"${policy}\"")

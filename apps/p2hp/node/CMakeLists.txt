target_sources(p2hp_cli PRIVATE
  daemon.cpp departure.cpp enrolment.cpp expiry.cpp janitor.cpp log.cpp node.cpp renewer.cpp
  roles.cpp service_unit.cpp settings.cpp site.cpp starting.cpp succession.cpp table_host.cpp)

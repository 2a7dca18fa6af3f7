target_sources(p2hp_cli PRIVATE
  accounts.cpp commands.cpp events.cpp groups.cpp nodes.cpp queue.cpp services.cpp site_report.cpp
  sites.cpp)

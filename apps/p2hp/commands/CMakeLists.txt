target_sources(p2hp_cli PRIVATE
  backup.cpp call.cpp data.cpp join.cpp leave.cpp members.cpp reports.cpp table.cpp token.cpp up.cpp
  usage.cpp)

target_sources(p2hp_cli PRIVATE commands.cpp situation.cpp)

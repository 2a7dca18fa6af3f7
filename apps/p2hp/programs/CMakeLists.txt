target_sources(p2hp_cli PRIVATE programs.cpp)

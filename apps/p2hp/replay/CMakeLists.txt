target_sources(p2hp_cli PRIVATE replay.cpp)

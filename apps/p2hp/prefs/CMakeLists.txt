target_sources(p2hp_cli PRIVATE prefs.cpp)

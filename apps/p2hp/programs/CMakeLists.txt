target_sources(p2hp_cli PRIVATE programs.cpp)
target_link_libraries(p2hp_cli PRIVATE p2hp_main)

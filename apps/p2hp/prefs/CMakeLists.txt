target_sources(p2hp_cli PRIVATE checks.cpp doctor.cpp prefs.cpp)
target_link_libraries(p2hp_cli PRIVATE p2hp_worker_owner)

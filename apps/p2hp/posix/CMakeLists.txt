target_sources(p2hp_cli PRIVATE
  other_programs.cpp signals.cpp streams.cpp)

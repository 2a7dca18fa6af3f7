target_sources(p2hp_cli PRIVATE
  console.cpp harmless.cpp table.cpp)

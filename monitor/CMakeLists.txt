p2hp_library(p2hp_monitor
  SOURCES census.cpp grant_plan.cpp job_file.cpp monitor.cpp
  USES p2hp_fdtp)

# Laying out a job's software on this PC.
p2hp_library(p2hp_worker_software
  SOURCES owners_copy.cpp relocation.cpp shipped_copy.cpp software.cpp
  USES p2hp_datapool_client p2hp_worker_os p2hp_worker_owner)

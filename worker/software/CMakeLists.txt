# Laying out a job's software on this PC, and the owner's preferences that bear on it.
p2hp_library(p2hp_worker_software
  SOURCES owners_copy.cpp preferences.cpp relocation.cpp shipped_copy.cpp software.cpp
  USES p2hp_datapool_client p2hp_worker_os)

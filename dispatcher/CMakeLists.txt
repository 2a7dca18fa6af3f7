p2hp_library(p2hp_dispatcher
  SOURCES dispatcher.cpp domain.cpp job_queue.cpp matching.cpp result_log.cpp
  USES p2hp_fdtp)

p2hp_library(p2hp_dispatcher
  SOURCES dispatcher.cpp domain.cpp fit.cpp job_queue.cpp matching.cpp peeks.cpp result_log.cpp
  USES p2hp_fdtp)

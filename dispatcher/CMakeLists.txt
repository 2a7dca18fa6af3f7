p2hp_library(p2hp_dispatcher
  SOURCES blame.cpp copies.cpp dispatcher.cpp domain.cpp explain.cpp fit.cpp job_queue.cpp
          locality.cpp matching.cpp peeks.cpp places.cpp preemption.cpp result_log.cpp roster.cpp
          shares.cpp timing.cpp worker.cpp
  USES p2hp_fdtp)

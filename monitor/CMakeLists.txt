p2hp_library(p2hp_monitor
  SOURCES activity_survey.cpp backlog.cpp domains.cpp grant_plan.cpp granter.cpp groups.cpp
          inquiry.cpp job_surveys.cpp monitor.cpp surveys.cpp worker_surveys.cpp worker_view.cpp
  USES p2hp_fdtp)
target_link_libraries(p2hp_monitor PRIVATE p2hp_control p2hp_gangs_wire)
add_subdirectory(job_file)

target_sources(p2hp_cli PRIVATE
  answers.cpp commands.cpp group_run.cpp packed_command.cpp processes.cpp start.cpp
  start_request.cpp sync.cpp sync_plan.cpp tools.cpp worker_choice.cpp)

target_sources(p2hp_cli PRIVATE
  chain.cpp commands.cpp doubts.cpp failure_groups.cpp interruption.cpp job_output.cpp
  job_report.cpp logs.cpp outputs.cpp printer.cpp progress.cpp shortfall.cpp task_log.cpp
  unmatched_patterns.cpp watch.cpp why.cpp wording.cpp)

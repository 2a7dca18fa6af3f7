target_sources(p2hp_cli PRIVATE job.cpp job_output.cpp)

p2hp_test(monitor SOURCES grant_plan_test.cpp job_file_test.cpp USES p2hp_loopback p2hp_monitor)

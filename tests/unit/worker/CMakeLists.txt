p2hp_test(worker_core SOURCES core_test.cpp volunteer_test.cpp USES p2hp_worker_core)

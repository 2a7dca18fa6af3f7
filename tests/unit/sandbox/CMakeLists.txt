p2hp_test(sandbox OWN_MAIN
  SOURCES main.cpp slot.cpp running_test.cpp
  USES p2hp_worker_os)

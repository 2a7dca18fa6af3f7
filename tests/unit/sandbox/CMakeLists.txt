p2hp_test(sandbox OWN_MAIN
  SOURCES
    main.cpp
    slot.cpp
    stand_in_worker.cpp
    confinement_test.cpp
    cost_test.cpp
    files_test.cpp
    limits_test.cpp
    output_test.cpp
    owner_test.cpp
    resources_test.cpp
    running_test.cpp
    software_test.cpp
    sweeping_test.cpp
    worker_test.cpp
  USES p2hp_worker_software)

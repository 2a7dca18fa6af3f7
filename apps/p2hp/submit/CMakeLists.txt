target_sources(p2hp_cli PRIVATE detaching.cpp launch.cpp luggage.cpp removal.cpp sources.cpp
                                submit.cpp task_list.cpp tentative_job.cpp trial.cpp)

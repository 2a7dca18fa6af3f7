# The p2hp program, with a liar linked in between a worker's slots and its core. The symbol is that
# of Worker::on_progress.
string(CONCAT on_progress _ZN4p2hp6worker6Worker11on_progressENSt6chrono10time_pointINS2_3_V212steady_clockE
       NS2_8durationIlSt5ratioILl1ELl1000000000EEEEEEmONS0_8ProgressERNS_6OutboxE)
add_executable(lying_p2hp liar.cpp "${PROJECT_SOURCE_DIR}/apps/p2hp/main.cpp")
target_link_libraries(lying_p2hp PRIVATE p2hp_cli)
target_link_options(lying_p2hp PRIVATE "LINKER:--wrap=${on_progress}")
set_property(SOURCE liar.cpp PROPERTY COMPILE_DEFINITIONS "ON_PROGRESS=\"${on_progress}\"")

p2hp_library(p2hp_volunteers SOURCES volunteers.cpp USES p2hp_follower p2hp_main_task_fixture)
target_compile_options(p2hp_volunteers PRIVATE -O0)

p2hp_test(checking SOURCES checks_test.cpp withdrawals_test.cpp USES p2hp_volunteers)
add_dependencies(checking_test p2hp p2hp-clustalw lying_p2hp scripted_subtask)

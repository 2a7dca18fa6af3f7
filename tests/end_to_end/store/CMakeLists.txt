p2hp_test(store SOURCES backup_test.cpp disk_test.cpp format_test.cpp USES p2hp_fdtp)
add_dependencies(store_test p2hp)

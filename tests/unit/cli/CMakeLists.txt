p2hp_test(cli SOURCES reorder_buffer_test.cpp USES p2hp_cli)

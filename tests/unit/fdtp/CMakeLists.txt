p2hp_library(p2hp_loopback SOURCES loopback.cpp USES p2hp_fdtp)
target_compile_options(p2hp_loopback PRIVATE -O0)

p2hp_test(fdtp
  SOURCES data_channel_test.cpp files_test.cpp machine_test.cpp message_channel_test.cpp
          security_test.cpp task_test.cpp values_test.cpp
  USES p2hp_loopback)
target_link_options(fdtp_test PRIVATE LINKER:--wrap=getaddrinfo) # the test plays the name server

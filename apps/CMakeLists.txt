add_subdirectory(clustalw)
add_subdirectory(examples)
add_subdirectory(p2hp)

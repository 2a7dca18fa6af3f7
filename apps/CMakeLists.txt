add_subdirectory(clustalw)
add_subdirectory(p2hp)

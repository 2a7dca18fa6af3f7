add_subdirectory(clustalw)

add_subdirectory(clustalw)
add_subdirectory(sandbox)

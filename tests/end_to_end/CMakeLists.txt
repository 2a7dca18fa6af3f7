add_subdirectory(faults)
add_subdirectory(store)
add_subdirectory(use)

p2hp_library(p2hp_blobs SOURCES blob_store.cpp USES p2hp_fdtp)

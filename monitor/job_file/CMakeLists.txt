target_sources(p2hp_monitor PRIVATE checking.cpp due.cpp fasta.cpp job_file.cpp keys.cpp series.cpp
                                    settings.cpp text_reader.cpp)

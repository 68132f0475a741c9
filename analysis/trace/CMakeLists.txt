add_library(analysis_trace STATIC event_file.c global_definitions.c own_definitions.c stream.c trace.c)
target_include_directories(analysis_trace PUBLIC . PRIVATE ${OTF2_INCLUDE_DIR})
target_link_libraries(analysis_trace PUBLIC analysis_common PRIVATE ${OTF2_LIBRARY})

add_library(analysis_common STATIC common/remarks.c common/terminal.c)
target_include_directories(analysis_common PUBLIC common)
target_link_libraries(analysis_common PUBLIC experiment_read)

add_executable(instr-score score/event_sizes.c score/generate.c score/groups.c score/main.c score/options.c
               score/score.c score/table.c)
target_link_libraries(instr-score PRIVATE analysis_common filter m)
install(TARGETS instr-score DESTINATION bin)

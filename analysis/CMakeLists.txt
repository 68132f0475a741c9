add_library(analysis_common STATIC common/progress.c common/remarks.c common/terminal.c)
target_include_directories(analysis_common PUBLIC common)
target_link_libraries(analysis_common PUBLIC experiment_read)

add_library(analysis_score STATIC score/event_sizes.c score/generate.c score/groups.c score/score.c
            score/standings.c score/table.c score/where.c)
target_include_directories(analysis_score PUBLIC score)
target_link_libraries(analysis_score PUBLIC analysis_common filter m)

add_executable(instr-score score/main.c score/options.c)
target_link_libraries(instr-score PRIVATE analysis_score)
install(TARGETS instr-score DESTINATION bin)

add_subdirectory(trace)
add_subdirectory(report)
add_subdirectory(analyze)
add_subdirectory(export)

add_executable(instr-export folded.c main.c perfetto.c)
target_link_libraries(instr-export PRIVATE analysis_study)
install(TARGETS instr-export DESTINATION bin)

add_executable(instr-export folded.c main.c perfetto.c)
target_link_libraries(instr-export PRIVATE report_study)
install(TARGETS instr-export DESTINATION bin)

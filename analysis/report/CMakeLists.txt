# What instr-export needs as well.
add_library(report_study STATIC base/arguments.c base/store.c base/words.c study/activity.c study/matching.c
            study/names.c study/pass.c study/rows.c study/study.c study/tallies.c study/teams.c)
target_include_directories(report_study PUBLIC base study)
target_link_libraries(report_study PUBLIC analysis_common m)

add_executable(instr-report main.c options.c
    findings/dominant.c findings/files.c findings/findings.c findings/messages.c findings/ranks.c findings/search.c
    findings/threads.c
    output/screen.c output/scripts.c output/table.c
    views/compare.c views/functions.c views/job.c views/later.c views/locations.c views/mpi.c views/openmp.c views/summary_screen.c
    page/page.c)
target_include_directories(instr-report PRIVATE findings output page views)
target_link_libraries(instr-report PRIVATE report_study)
install(TARGETS instr-report DESTINATION bin)

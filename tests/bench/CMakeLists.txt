add_executable(bench_merge probes/merge.c ../unit/simulated_job.c)
target_include_directories(bench_merge PRIVATE ../unit)
target_link_libraries(bench_merge PRIVATE experiment_read)

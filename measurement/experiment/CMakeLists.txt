# What the runtime core shares with the tools. It needs only libc.
add_library(experiment_base STATIC array.c problem.c wire.c)
target_include_directories(experiment_base PUBLIC . ../api)

add_library(experiment_model STATIC call_order.c definitions.c)
target_link_libraries(experiment_model PUBLIC experiment_base)

add_subdirectory(read)

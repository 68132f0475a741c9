# What the runtime core shares with the tools. It needs only libc.
add_library(experiment_base STATIC array.c collectives.c history.c job_file.c manifest.c output.c problem.c text.c
    variables.c wire.c)
target_include_directories(experiment_base PUBLIC . ${PROJECT_SOURCE_DIR}/measurement/api)

add_library(experiment_model STATIC call_order.c definitions.c machine_code.c snapshot.c snapshot_files.c
    worker_history.c worker_merge.c worker_totals.c)
target_link_libraries(experiment_model PUBLIC experiment_base)

add_library(source_names STATIC symbols/source_names.c)
target_include_directories(source_names PUBLIC symbols)
target_link_libraries(source_names PUBLIC experiment_base PRIVATE ${SUPCXX_LIBRARY})

add_library(experiment_symbols STATIC
    symbols/debug_files.c symbols/debug_info.c symbols/directives.c symbols/elf_code.c
    symbols/helpers.c symbols/symbols.c)
target_link_libraries(experiment_symbols PUBLIC source_names
                      PRIVATE instr::libdw instr::libelf instr::zstd instr::zlib)

file(GLOB sources CONFIGURE_DEPENDS write/*.c otf2/*.c merge/*.c)
add_library(experiment_write STATIC ${sources})
target_include_directories(experiment_write PUBLIC merge write PRIVATE otf2)
target_link_libraries(experiment_write PUBLIC experiment_model experiment_symbols
                      PRIVATE m instr::jansson instr::otf2)

add_subdirectory(filter)
add_subdirectory(read)

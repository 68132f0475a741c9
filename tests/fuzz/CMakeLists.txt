option(INSTR_FUZZ "Link the fuzz targets with libFuzzer; tests/fuzz/run sets this and the flags that it needs" OFF)

# fuzz_target(NAME LIBRARIES...) builds fuzz_NAME.c. Without libFuzzer it is only compiled, so that it cannot rot.
function(fuzz_target name)
    if(INSTR_FUZZ)
        add_executable(fuzz_${name} fuzz_${name}.c)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    else()
        add_library(fuzz_${name} OBJECT fuzz_${name}.c)
    endif()
    target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
endfunction()

fuzz_target(code analysis_profile)
fuzz_target(cubex analysis_score)
fuzz_target(events analysis_trace instr::otf2)
fuzz_target(filter filter)
fuzz_target(run analysis_common)
fuzz_target(snapshot experiment_read)

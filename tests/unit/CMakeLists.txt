find_package(PkgConfig REQUIRED)
pkg_check_modules(CUNIT REQUIRED IMPORTED_TARGET cunit)

add_custom_target(unit_tests)

# unit_test(NAME LIBRARIES...) builds test_NAME.c into a program of its own.
function(unit_test name)
    add_executable(test_${name} test_${name}.c unit.c)
    target_link_libraries(test_${name} PRIVATE PkgConfig::CUNIT ${ARGN})
    add_dependencies(unit_tests test_${name})
    add_test(NAME ${name} COMMAND test_${name})
endfunction()

unit_test(definitions experiment_model)
unit_test(filter filter)
unit_test(fortran_syntax instrumenter)
unit_test(history experiment_base)
unit_test(mpi_adapter adapter_api)
target_sources(test_mpi_adapter PRIVATE ${PROJECT_SOURCE_DIR}/adapters/mpi/handle_table.c)
target_include_directories(test_mpi_adapter PRIVATE ${PROJECT_SOURCE_DIR}/adapters/mpi)
unit_test(profile_round_trip experiment_write experiment_read m)
target_sources(test_profile_round_trip PRIVATE simulated_job.c)
unit_test(raw_events experiment_base)
unit_test(score analysis_score)
unit_test(instrumenter instrumenter)
unit_test(analyze analysis_replay)

# The wrapper is short-lived and frees nothing.
set_tests_properties(fortran_syntax instrumenter PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)

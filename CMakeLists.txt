cmake_minimum_required(VERSION 3.20)
project(instr VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Performance measurement for MPI and OpenMP programs in C, C++ and Fortran")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
option(INSTR_WERROR "Treat warnings as errors" OFF)
option(INSTR_TESTS "Build the unit tests, which need CUnit" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE INSTR_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $<$<BOOL:${INSTR_WERROR}>:-Werror>)

# Each compile is held against the layers of doc/architecture.md.
list(PREPEND CMAKE_C_COMPILER_LAUNCHER sh ${PROJECT_SOURCE_DIR}/share/keep-layers ${PROJECT_SOURCE_DIR})

# The layout under the prefix is fixed, so that each part finds the others from its own place and a prefix can move.
set(INSTR_LIBRARY_DIR lib/instr)
set(INSTR_DATA_DIR share/instr)
set(CMAKE_INSTALL_RPATH "$ORIGIN")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(share/dependencies.cmake)

add_subdirectory(measurement)
add_subdirectory(adapters)
add_subdirectory(instrumenter)
add_subdirectory(analysis)
add_subdirectory(share)
install(DIRECTORY include/instr include/scorep DESTINATION include)

if(INSTR_TESTS)
    enable_testing()
    add_subdirectory(tests/bench)
    add_subdirectory(tests/unit)
    add_subdirectory(tests/fuzz)
    add_subdirectory(tests/hot_loops)
endif()

print_summary()

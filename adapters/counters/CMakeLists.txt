add_library(counters STATIC choice.c papi.c perf.c perf_events.c rusage.c)
target_link_libraries(counters PUBLIC adapter_api PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(instr_core PRIVATE counters)

# PAPI is optional, and is loaded only by a run that asks for it.
option(INSTR_PAPI "Support PAPI's counters, if PAPI is found" ON)
find_path(PAPI_INCLUDE_DIR papi.h)
find_library(PAPI_LIBRARY papi)
if(INSTR_PAPI AND PAPI_INCLUDE_DIR AND PAPI_LIBRARY)
    # The link without a version belongs to the package for developers, which compute nodes may lack.
    file(REAL_PATH ${PAPI_LIBRARY} papi_file)
    target_include_directories(counters SYSTEM PRIVATE ${PAPI_INCLUDE_DIR})
    target_compile_definitions(counters PUBLIC PAPI_FILE="${papi_file}")
endif()

# The stand-in links to no libomp, as the program may bring one with another soname.
add_library(gomp_stand_in SHARED at_once.c binding.c cancellation.c dealing.c display.c doacross.c entries.c
            environment.c forks.c locks.c loops.c postponed.c routines.c start.c taskgroups.c taskloops.c tasks.c
            team_memory.c variables.c)
target_include_directories(gomp_stand_in PRIVATE ..)
target_compile_definitions(gomp_stand_in PRIVATE ADAPTER_IS_OPTIONAL LIBOMP_LIBRARY="${LIBOMP_LIBRARY}")
target_link_libraries(gomp_stand_in PRIVATE adapter_api ${CMAKE_DL_LIBS})
target_link_options(gomp_stand_in PRIVATE LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/versions.map
                    LINKER:-soname,libgomp.so.1 LINKER:-z,nodelete,-z,now,--no-undefined,-Bsymbolic-functions)
set_target_properties(gomp_stand_in PROPERTIES OUTPUT_NAME instr-gomp NO_SONAME ON
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
install(TARGETS gomp_stand_in DESTINATION ${INSTR_LIBRARY_DIR})
file(CREATE_LINK ../libinstr-gomp.so ${CMAKE_CURRENT_BINARY_DIR}/libgomp.so.1 SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/libgomp.so.1 DESTINATION ${INSTR_LIBRARY_DIR}/gomp)

# A search for libgomp.so.1 may find the real one first, through LD_LIBRARY_PATH or the compiler's own run path. Linking
# to this empty library makes a program ask for the stand-in by its file name, which then answers to its soname too.
add_library(gomp_request SHARED request.c)
target_link_options(gomp_request PRIVATE LINKER:-soname,$<TARGET_FILE_NAME:gomp_stand_in>)
set_target_properties(gomp_request PROPERTIES OUTPUT_NAME request PREFIX "" NO_SONAME ON)
install(TARGETS gomp_request DESTINATION ${INSTR_LIBRARY_DIR}/gomp)

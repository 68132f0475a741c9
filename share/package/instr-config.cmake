# find_package(instr) gives:
#
#   instr::instr                            the wrapper
#   instr::user                             the headers of the user API
#   instr_instrument(TARGET [OPTION...])    builds one target through the wrapper, with its options
if(CMAKE_VERSION VERSION_LESS 3.21)
    set(instr_FOUND FALSE)
    set(instr_NOT_FOUND_MESSAGE "instr needs CMake 3.21 or later, for its linker launchers")
    return()
endif()

get_filename_component(instr_PREFIX "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(instr_PREFIX "${instr_PREFIX}/../../.." ABSOLUTE)
set(instr_EXECUTABLE "${instr_PREFIX}/bin/instr")

if(NOT TARGET instr::instr)
    add_executable(instr::instr IMPORTED)
    set_target_properties(instr::instr PROPERTIES IMPORTED_LOCATION "${instr_EXECUTABLE}")
    add_library(instr::user INTERFACE IMPORTED)
    set_target_properties(instr::user PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${instr_PREFIX}/include")
endif()

function(instr_instrument target)
    get_target_property(wrapper instr::instr IMPORTED_LOCATION)
    foreach(language C CXX Fortran)
        set_property(TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER "${wrapper}" ${ARGN})
        set_property(TARGET ${target} PROPERTY ${language}_LINKER_LAUNCHER "${wrapper}" ${ARGN})
    endforeach()
endfunction()

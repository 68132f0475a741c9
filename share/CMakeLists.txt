# What lets other software and people find an installation. None of it names the prefix, so that can be moved.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(instr-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES package/instr-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/instr-config-version.cmake
        DESTINATION lib/cmake/instr)

configure_file(package/instr.pc.in instr.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/instr.pc DESTINATION lib/pkgconfig)

configure_file(package/module.tcl.in module.tcl @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/module.tcl DESTINATION share/modulefiles/instr RENAME ${PROJECT_VERSION})

install(FILES ../README.md DESTINATION share/doc/instr)
install(DIRECTORY ../doc ../examples DESTINATION share/doc/instr PATTERN quickstart EXCLUDE)

# A man page is its command's --help, so the two cannot disagree.
find_program(HELP2MAN help2man)
if(NOT HELP2MAN)
    summarise(help2man "none, so there are no man pages")
endif()

function(describe_command target command summary)
    if(NOT TARGET ${target})
        return()
    endif()
    install(FILES package/completion.bash DESTINATION share/bash-completion/completions RENAME ${command})
    if(NOT HELP2MAN)
        return()
    endif()
    add_custom_command(OUTPUT ${command}.1 DEPENDS ${target} package/see-also.man VERBATIM
                       COMMAND ${HELP2MAN} --no-info --name=${summary} --version-string=${PROJECT_VERSION}
                               "--source=instr ${PROJECT_VERSION}" --output=${command}.1
                               --include=${CMAKE_CURRENT_SOURCE_DIR}/package/see-also.man $<TARGET_FILE:${target}>)
    add_custom_target(man_${command} ALL DEPENDS ${command}.1)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${command}.1 DESTINATION share/man/man1)
endfunction()

describe_command(instr_wrapper instr "compile or link a program so that it measures itself")
describe_command(instr-run instr-run "measure a program that was not rebuilt")
describe_command(instr-info instr-info "list the settings, and what this installation supports")
describe_command(instr-score instr-score "show where a run's visits and time went")
describe_command(instr-report instr-report "say what is slow and why")
describe_command(instr-analyze instr-analyze "find wait states and the critical path in a trace")
describe_command(instr-export instr-export "write an experiment in other viewers' formats")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "instr maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/measurement)
# Beside what is linked: what is opened at run time, and what measured programs are linked to.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc | c-compiler, libclang1, libclang-common-14-dev, libllvm14")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "g++, gfortran, mpi-default-dev, mpi-default-bin, otf2-tools")
set(CPACK_OUTPUT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
include(CPack)

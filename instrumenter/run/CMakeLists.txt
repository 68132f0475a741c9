add_library(run_scout MODULE scout.c)
set_target_properties(run_scout PROPERTIES OUTPUT_NAME instr-scout)
target_include_directories(run_scout PRIVATE $<TARGET_PROPERTY:experiment_base,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_options(run_scout PRIVATE LINKER:-z,initfirst,-z,now)
install(TARGETS run_scout LIBRARY DESTINATION ${INSTR_LIBRARY_DIR})

add_executable(instr-run choice.c main.c preloads.c program.c)
target_compile_definitions(instr-run PRIVATE LIBOMP_LIBRARY="${LIBOMP_LIBRARY}"
                           SCOUT_FILE="$<TARGET_FILE_NAME:run_scout>")
target_link_libraries(instr-run PRIVATE instrumenter_link PkgConfig::LIBELF ${CMAKE_DL_LIBS})
install(TARGETS instr-run DESTINATION bin)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(experiment_read STATIC ${sources})
target_include_directories(experiment_read PUBLIC .)
target_link_libraries(experiment_read PUBLIC experiment_write instr::jansson PRIVATE m instr::expat instr::zlib)

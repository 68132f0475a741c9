# Part of the core's library, which needs only libc: libunwind is opened when a run asks for it.
pkg_check_modules(LIBUNWIND REQUIRED libunwind-generic)
find_library(LIBUNWIND_LIBRARY libunwind-${CMAKE_SYSTEM_PROCESSOR}.so.8 unwind-generic
             HINTS ${LIBUNWIND_LIBDIR} REQUIRED)
add_library(sampler OBJECT sampler.c source.c unwinder.c)
target_include_directories(sampler SYSTEM PRIVATE ${LIBUNWIND_INCLUDE_DIRS})
target_compile_definitions(sampler PRIVATE LIBUNWIND_FILE="${LIBUNWIND_LIBRARY}")
target_link_libraries(sampler PRIVATE adapter_api)
target_link_libraries(instr_core PRIVATE sampler)

add_analysis_library(analysis_profile PUBLIC analysis_common)
set_source_files_properties(aggregation.c thread_rows.c PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
# Where to look for LLVM's library if the loader does not find it.
if(HAVE_LIBCLANG)
    get_filename_component(llvm_folder ${LIBCLANG_INCLUDE_DIR}/../lib ABSOLUTE)
    string(APPEND llvm_folder /)
endif()
set_source_files_properties(code/disassembler.c PROPERTIES COMPILE_DEFINITIONS LLVM_FOLDER="${llvm_folder}")

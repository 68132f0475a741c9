# The assembler joins each list of files into one string.
set(page_template page.html)
set(page_style page.css)
set(page_scripts common.js address.js packing.js canvas.js paths.js links.js tables.js overview.js tree.js flame.js
                 spread.js charts.js timeline_model.js timeline_text.js timeline_drawing.js timeline_stack.js
                 timeline.js history.js main.js)
foreach(name page_template page_style page_scripts)
    list(TRANSFORM ${name} PREPEND ${PROJECT_SOURCE_DIR}/share/report/)
    list(APPEND assets ${${name}})
    list(JOIN ${name} "\\\"\\n.incbin \\\"" files)
    string(APPEND embeddings "EMBED(${name}, \".incbin \\\"${files}\\\"\\n\");\n")
endforeach()
configure_file(page/assets.c.in assets.c @ONLY)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/assets.c PROPERTIES OBJECT_DEPENDS "${assets}")

add_analysis_library(analysis_report PUBLIC analysis_profile analysis_trace PRIVATE instr::zlib)
target_sources(analysis_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.c)
add_analysis_command(instr-report analysis_report)

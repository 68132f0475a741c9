# Libraries, each of which may use those before it.
add_subdirectory(common)
add_subdirectory(trace)
add_subdirectory(study)

# Commands, none of which uses another.
add_subdirectory(analyze)
add_subdirectory(export)
add_subdirectory(report)
add_subdirectory(score)

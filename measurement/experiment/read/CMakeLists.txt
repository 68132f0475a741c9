add_library(experiment_read STATIC anchor.c anchor_define.c archive.c cubex.c experiment.c rows.c xml.c)
target_include_directories(experiment_read PUBLIC .)
target_link_libraries(experiment_read PUBLIC experiment_model PkgConfig::JANSSON PRIVATE EXPAT::EXPAT ZLIB::ZLIB)

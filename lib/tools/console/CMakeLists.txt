set(ORRERY_DYGRAPHS /usr/share/javascript/dygraphs/dygraph.min.js
    CACHE FILEPATH "The plotting library that the console serves")

orrery_layer(console PUBLIC Orrery::rpc PRIVATE Orrery::inputs fmt::fmt ${CMAKE_DL_LIBS})
set_source_files_properties(assets.cpp PROPERTIES COMPILE_DEFINITIONS
                                                  ORRERY_DYGRAPHS="${ORRERY_DYGRAPHS}")

# cpp-httplib brings TLS and compression libraries, which every command would otherwise load.
add_library(orrery_http MODULE http/httplib_server.cpp)
set_target_properties(orrery_http PROPERTIES PREFIX "" OUTPUT_NAME http LIBRARY_OUTPUT_DIRECTORY
                                                                ${PROJECT_BINARY_DIR}/lib/orrery)
target_link_libraries(orrery_http PRIVATE PkgConfig::httplib Threads::Threads)
add_dependencies(orrery_console orrery_http)
install(TARGETS orrery_http DESTINATION ${CMAKE_INSTALL_BINDIR}/../lib/orrery)

file(GLOB page CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
orrery_assets(console ${page})

orrery_layer(writer PUBLIC Orrery::inputs PRIVATE PkgConfig::xxhash fmt::fmt)

# Without this, a prefetch for writing is one for reading, and leaves the line with the other core.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(track_streams.cpp PROPERTIES COMPILE_OPTIONS -mprfchw SKIP_PRECOMPILE_HEADERS ON)
endif()

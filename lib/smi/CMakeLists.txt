# All that a model needs.
add_library(orrery_smi_header INTERFACE)
add_library(Orrery::smi_header ALIAS orrery_smi_header)
target_include_directories(orrery_smi_header
                           INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
install(DIRECTORY include/orrery TYPE INCLUDE)

# What find_package(Orrery) gives, for the tree itself and for an installed prefix.

include(CMakePackageConfigHelpers)
include(${CMAKE_CURRENT_LIST_DIR}/OrreryModels.cmake)

# A plug-in shares C++ objects with the simulator, so it fits only the headers that it was built with.
set(interface_headers ${PROJECT_SOURCE_DIR}/lib/hosts/smi/plugin.hpp
                      ${PROJECT_SOURCE_DIR}/lib/hosts/smi/start_parameters.hpp)
foreach(layer base/core base/config base/maths kernel/data kernel/sim)
  file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/lib/${layer}/*.hpp)
  list(APPEND interface_headers ${headers})
endforeach()
set(interface ${PROJECT_BINARY_DIR}/include/smi/orrery/plugin_interface.hpp)
set(script ${CMAKE_CURRENT_LIST_DIR}/PluginInterface.cmake)
set(make_interface ${CMAKE_COMMAND} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${interface})
add_custom_command(
  OUTPUT ${interface}
  COMMAND ${make_interface} "-DHEADERS=${interface_headers}" -P ${script}
  DEPENDS ${interface_headers} ${script}
  VERBATIM)
if(NOT EXISTS ${interface}) # For tools that read the sources without building them.
  execute_process(COMMAND ${make_interface} "-DHEADERS=${interface_headers}" -P ${script})
endif()
add_custom_target(orrery_plugin_interface DEPENDS ${interface})
add_dependencies(orrery_smi orrery_plugin_interface)
install(FILES ${interface} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/orrery)

# Headers alone: the code is that of the program which loads the plug-in.
add_library(orrery_plugin INTERFACE)
add_library(Orrery::plugin ALIAS orrery_plugin)
target_include_directories(orrery_plugin
                           INTERFACE $<TARGET_PROPERTY:orrery_smi,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(orrery_plugin INTERFACE tl::expected)
add_dependencies(orrery_plugin orrery_plugin_interface)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Orrery)
configure_package_config_file(
  ${CMAKE_CURRENT_LIST_DIR}/OrreryConfig.cmake.in package/OrreryConfig.cmake
  INSTALL_DESTINATION ${package_folder}
  PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_DATADIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(package/OrreryConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/package/OrreryConfig.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/package/OrreryConfigVersion.cmake
              ${CMAKE_CURRENT_LIST_DIR}/OrreryModels.cmake DESTINATION ${package_folder})

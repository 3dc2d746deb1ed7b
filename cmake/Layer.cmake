# orrery_layer(NAME [PUBLIC ...] [PRIVATE ...])
#
# Makes the current folder the library Orrery::NAME. Its headers are spelt "orrery/NAME/x.hpp", in
# the tree as when installed, and only targets that link the layer can see them.
function(orrery_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE")
  set(target orrery_${name})
  set(include_root ${PROJECT_BINARY_DIR}/include/${name})

  file(MAKE_DIRECTORY ${include_root}/orrery)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_root}/orrery/${name} SYMBOLIC)

  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(${target} STATIC ${sources})
  add_library(Orrery::${name} ALIAS ${target})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${include_root}>)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_link_libraries(${target} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})

  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  if(folder MATCHES "^hal/")
    set_property(GLOBAL APPEND PROPERTY orrery_layers_of_hal ${target})
  endif()

  install(DIRECTORY ./ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/orrery/${name}
          FILES_MATCHING PATTERN "*.hpp" PATTERN include EXCLUDE)
endfunction()

# orrery_add_layers(FOLDER): adds the folder if it has a CMakeLists.txt, or else those below it.
function(orrery_add_layers folder)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
    return()
  endif()
  file(GLOB children CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*)
  foreach(child IN LISTS children)
    orrery_add_layers(${child})
  endforeach()
endfunction()

# orrery_assets(FOLDER FILE...)
#
# Puts files that the programs read at run time in share/orrery/FOLDER, in the build tree as when
# installed, where installed_file() finds them. They are copied whenever `orrery` is built.
function(orrery_assets folder)
  set(destination share/orrery/${folder})
  set(copies)
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file)
    cmake_path(GET file FILENAME name)
    set(copy ${PROJECT_BINARY_DIR}/${destination}/${name})
    add_custom_command(OUTPUT ${copy} COMMAND ${CMAKE_COMMAND} -E copy ${file} ${copy}
                       DEPENDS ${file} VERBATIM)
    list(APPEND copies ${copy})
    install(FILES ${file} DESTINATION ${CMAKE_INSTALL_BINDIR}/../${destination})
  endforeach()
  string(MAKE_C_IDENTIFIER orrery_assets_${folder} target)
  add_custom_target(${target} DEPENDS ${copies})
  add_dependencies(orrery_assets ${target})
endfunction()

add_custom_target(orrery_assets)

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

  set_property(GLOBAL APPEND PROPERTY orrery_layers ${target})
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

# orrery_check_layers(): refuses a cycle of links, and a link from a generic layer to a protocol or
# to the demo spacecraft. It is called once all layers are there.
function(orrery_check_layers)
  get_property(layers GLOBAL PROPERTY orrery_layers)
  foreach(layer IN LISTS layers)
    orrery_check_links(${layer})
  endforeach()
endfunction()

# The other arguments are the targets through which this one was reached.
function(orrery_check_links target)
  if(target IN_LIST ARGN)
    list(JOIN ARGN " -> " chain)
    message(FATAL_ERROR "These links make a cycle: ${chain} -> ${target}. "
                        "Move what both layers need into the lower one.")
  endif()
  get_target_property(is_checked ${target} orrery_is_checked)
  if(is_checked)
    return()
  endif()
  set(specific "^(hal|lib/spacecraft)/")
  get_target_property(folder ${target} SOURCE_DIR)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
  get_property(own TARGET ${target} PROPERTY LINK_LIBRARIES)
  get_property(passed_on TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
  foreach(link IN LISTS own passed_on)
    string(REGEX REPLACE "^Orrery::" "orrery_" link ${link})
    if(TARGET ${link} AND NOT link MATCHES "::")
      get_target_property(other ${link} SOURCE_DIR)
      file(RELATIVE_PATH other ${PROJECT_SOURCE_DIR} ${other})
      if(other MATCHES ${specific} AND NOT folder MATCHES ${specific})
        message(FATAL_ERROR "${folder} links ${other}, but a generic layer knows no protocol and no "
                            "spacecraft. Let the module of ${other} register what is needed.")
      endif()
      orrery_check_links(${link} ${ARGN} ${target})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES orrery_is_checked ON)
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

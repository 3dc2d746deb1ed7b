# orrery_fmu(NAME LIBRARY target DESCRIPTION file [FMI 2|3] [RESOURCES folder] [OUTPUT file])
#
# Packs a MODULE library and its description, whose modelIdentifier is NAME. By default the standard
# is FMI 3, and the output is NAME.fmu in the current build folder. The target for X.fmu is X_fmu.
function(orrery_fmu name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LIBRARY;DESCRIPTION;FMI;RESOURCES;OUTPUT" "")
  if(NOT arg_OUTPUT)
    set(arg_OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${name}.fmu)
  endif()
  set(platform ${CMAKE_SYSTEM_PROCESSOR}-linux)
  if(arg_FMI STREQUAL 2)
    set(platform linux64)
  endif()
  cmake_path(ABSOLUTE_PATH arg_DESCRIPTION)
  cmake_path(GET arg_OUTPUT PARENT_PATH output_folder)
  cmake_path(GET arg_OUTPUT STEM stem)

  set(stage ${CMAKE_CURRENT_BINARY_DIR}/${stem}.unpacked)
  set(contents modelDescription.xml binaries)
  set(resources)
  set(copy_resources)
  if(arg_RESOURCES)
    cmake_path(ABSOLUTE_PATH arg_RESOURCES)
    file(GLOB_RECURSE resources CONFIGURE_DEPENDS ${arg_RESOURCES}/*)
    list(APPEND contents resources)
    set(copy_resources COMMAND ${CMAKE_COMMAND} -E copy_directory ${arg_RESOURCES}
                       ${stage}/resources)
  endif()

  add_custom_command(
    OUTPUT ${arg_OUTPUT}
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${stage}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${stage}/binaries/${platform} ${output_folder}
    COMMAND ${CMAKE_COMMAND} -E copy ${arg_DESCRIPTION} ${stage}/modelDescription.xml
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:${arg_LIBRARY}>
            ${stage}/binaries/${platform}/${name}.so
    ${copy_resources}
    COMMAND ${CMAKE_COMMAND} -E chdir ${stage} ${CMAKE_COMMAND} -E tar cf ${arg_OUTPUT}
            --format=zip ${contents}
    DEPENDS ${arg_LIBRARY} ${arg_DESCRIPTION} ${resources}
    COMMENT "Packing ${stem}.fmu"
    VERBATIM)
  add_custom_target(${stem}_fmu ALL DEPENDS ${arg_OUTPUT})
endfunction()

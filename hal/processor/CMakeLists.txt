orrery_layer(emulator PUBLIC Orrery::debug Orrery::network Orrery::realtime Orrery::sim Orrery::system
             PRIVATE Orrery::methods fmt::fmt PkgConfig::seccomp)
install(FILES protocol.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/orrery/emulator)

# The back ends run in processes of their own, among code that is not ours to sanitise. Orrery finds
# them in ../libexec/orrery from its own folder, in the build tree as when installed.
function(orrery_libexec target)
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
  set(folder libexec/orrery)
  set_target_properties(
    ${target}
    PROPERTIES PREFIX ""
               LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
               RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  install(TARGETS ${target} DESTINATION ${CMAKE_INSTALL_BINDIR}/../${folder})
  add_dependencies(orrery_emulator ${target})
endfunction()

function(orrery_back_end target)
  orrery_libexec(${target})
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/child/session.c
                                   ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/child/debug.c
                                   ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/child/uart.c)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  target_compile_options(${target} PRIVATE -O2)
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF C_VISIBILITY_PRESET hidden)
endfunction()

add_subdirectory(linux)
add_subdirectory(qemu)
add_subdirectory(sis)

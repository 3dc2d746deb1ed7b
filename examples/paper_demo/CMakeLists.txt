if(NOT leon3 IN_LIST ORRERY_FLIGHT_BOARDS)
  return()
endif()

set(destination ${CMAKE_INSTALL_DATADIR}/orrery/examples/paper_demo)

add_library(paper_demo MODULE demo.c)
target_link_libraries(paper_demo PRIVATE Orrery::smi_header)
add_dependencies(paper_demo pps_clock)
install(TARGETS paper_demo DESTINATION ${destination})

foreach(board leon3 erc32)
  configure_file(demo.yaml.in ${board}.yaml @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${board}.yaml DESTINATION ${destination})
endforeach()

# The script finds orrery from where it lies itself, which differs once it is installed.
set(bin ../../bin)
configure_file(side-by-side.in side-by-side @ONLY)
file(RELATIVE_PATH bin ${CMAKE_INSTALL_FULL_DATADIR}/orrery/examples/paper_demo
     ${CMAKE_INSTALL_FULL_BINDIR})
configure_file(side-by-side.in installed/side-by-side @ONLY)
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/installed/side-by-side DESTINATION ${destination})

# All that a card's plug-in needs.
add_library(orrery_card_header INTERFACE)
add_library(Orrery::card_header ALIAS orrery_card_header)
target_include_directories(orrery_card_header
                           INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
install(DIRECTORY include/orrery TYPE INCLUDE)

orrery_layer(
  card
  PUBLIC Orrery::mil1553 Orrery::config Orrery::system Orrery::card_header
  PRIVATE fmt::fmt ${CMAKE_DL_LIBS})

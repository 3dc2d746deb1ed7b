# Every case would pay for loading each module, however small. So they are shipped as one, much as
# in a unity build: a module comes after those that it imports, an import is one line, and names at
# the top level are unique in this folder.
set(modules builtins arguments values variables source inputs unawaited connection session expect pattern stream sim main)
list(TRANSFORM modules APPEND .mjs)
set(joined ${CMAKE_CURRENT_BINARY_DIR}/main.mjs)
add_custom_command(
  OUTPUT ${joined}
  COMMAND sed "/^import .* from \"\\./d" ${modules} > ${joined}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${modules} VERBATIM)
orrery_assets(procedure ${joined} orrery.d.ts)

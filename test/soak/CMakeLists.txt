find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_test(NAME soak.short COMMAND Python3::Interpreter -B -m soak --short --seed 1)
add_test(NAME soak.checks COMMAND Python3::Interpreter -B -m unittest -v soak.test_checks)
set_tests_properties(
  soak.short soak.checks
  PROPERTIES TIMEOUT 600 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/test
             ENVIRONMENT "ORRERY_BUILD=${PROJECT_BINARY_DIR};ORRERY_SANITIZE=${ORRERY_SANITIZE}")

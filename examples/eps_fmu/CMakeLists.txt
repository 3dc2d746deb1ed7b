# The FMU links nothing of Orrery's. It shares only the source of the power system's laws.
add_library(eps_model MODULE fmi_calls.cpp refusals.c ${PROJECT_SOURCE_DIR}/lib/spacecraft/models/power.cpp)
target_include_directories(eps_model PRIVATE ${PROJECT_BINARY_DIR}/include/models)
target_link_libraries(eps_model PRIVATE Orrery::fmi_header)
set_target_properties(eps_model PROPERTIES CXX_VISIBILITY_PRESET hidden)

orrery_fmu(Eps LIBRARY eps_model DESCRIPTION modelDescription.xml)
configure_file(eps.yaml . COPYONLY)

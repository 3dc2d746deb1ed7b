# The runtime reads and writes the registers of system calls, so it is for one processor.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()

add_executable(orrery-linux launcher.cpp)
target_include_directories(orrery-linux PRIVATE ${PROJECT_BINARY_DIR}/include/system)
target_compile_options(orrery-linux PRIVATE -O1)
orrery_libexec(orrery-linux)

# It is loaded into users' programs before their C library has started, so it has no C++ library.
file(GLOB sources CONFIGURE_DEPENDS runtime/*.cpp)
add_library(orrery-linux-runtime MODULE ${sources})
orrery_libexec(orrery-linux-runtime)
target_include_directories(orrery-linux-runtime PRIVATE ${PROJECT_BINARY_DIR}/include/core)
target_compile_options(
  orrery-linux-runtime PRIVATE -O2 -fno-exceptions -fno-rtti -fno-stack-protector
                               -U_GLIBCXX_ASSERTIONS -U_FORTIFY_SOURCE)
target_link_options(
  orrery-linux-runtime PRIVATE -nodefaultlibs LINKER:-z,initfirst LINKER:-z,defs
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/runtime/exports.map)
target_link_libraries(orrery-linux-runtime PRIVATE gcc_eh gcc c)
set_target_properties(orrery-linux-runtime PROPERTIES CXX_VISIBILITY_PRESET hidden
                                                      UNITY_BUILD_BATCH_SIZE 0)

# The portable sin(), exp() and their like, for the program as for a model.
set(maths ${PROJECT_SOURCE_DIR}/lib/base/maths)
add_library(orrery-maths MODULE ${maths}/libm_names.cpp ${maths}/portable_functions.cpp)
orrery_libexec(orrery-maths)
target_include_directories(orrery-maths PRIVATE ${PROJECT_BINARY_DIR}/include/maths)
target_compile_options(orrery-maths PRIVATE -O2 -fno-builtin -ffunction-sections
                                            -ftls-model=initial-exec)
target_link_options(orrery-maths PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:--gc-sections LINKER:--exclude-libs,ALL
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/maths.map)
target_link_libraries(orrery-maths PRIVATE PkgConfig::sleef)
set_target_properties(orrery-maths PROPERTIES UNITY_BUILD OFF)

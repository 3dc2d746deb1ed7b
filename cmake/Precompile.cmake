# For the sanitizers' builds, the libraries' headers are compiled once for all. The release build goes
# without, so that it finds a missing #include, and checkouts share a compiler cache.

# orrery_precompile(NAME HEADER...): a target with those headers, for others to reuse.
function(orrery_precompile name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE fmt::fmt)
  list(TRANSFORM ARGN REPLACE ".+" "<\\0>")
  target_precompile_headers(${name} PRIVATE ${ARGN})
  # The same headers then give the same file, so what is compiled with it stays in the cache.
  target_compile_options(${name} PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
  set_target_properties(${name} PROPERTIES CXX_COMPILER_LAUNCHER "" UNITY_BUILD OFF)
endfunction()

# orrery_reuse(NAME TARGET...): for those of the targets that have no options of their own, and no C.
function(orrery_reuse name)
  get_directory_property(common DIRECTORY ${PROJECT_SOURCE_DIR} COMPILE_OPTIONS)
  foreach(target IN LISTS ARGN)
    get_target_property(own ${target} COMPILE_OPTIONS)
    list(REMOVE_ITEM own ${common} -O0)
    list(FILTER own EXCLUDE REGEX "CONFIG:Release")
    get_target_property(sources ${target} SOURCES)
    if(own STREQUAL "" AND NOT sources MATCHES "\\.c(;|$)")
      target_precompile_headers(${target} REUSE_FROM ${name})
      if(CCACHE)
        set_property(TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER
                     env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
      endif()
    endif()
  endforeach()
endfunction()

set(headers algorithm array atomic bit charconv chrono cmath deque filesystem fstream functional
            future list map memory mutex numeric optional random set span sstream string string_view
            thread tuple unordered_map unordered_set variant vector
            fmt/format.h nlohmann/json.hpp tl/expected.hpp)

get_property(layers GLOBAL PROPERTY orrery_layers)
orrery_precompile(orrery_headers ${headers})
orrery_reuse(orrery_headers ${layers} orrery_daemon orrery_objects orreryd_objects)

get_property(tests GLOBAL PROPERTY orrery_tests)
if(tests)
  find_package(GTest REQUIRED)
  orrery_precompile(orrery_test_headers ${headers} gmock/gmock.h)
  target_link_libraries(orrery_test_headers PRIVATE GTest::gmock)
  orrery_reuse(orrery_test_headers ${tests})
endif()

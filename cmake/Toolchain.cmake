# Language level, warnings, sanitizers and where the outputs go.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# Nearly all of a file's compile time goes on headers, so a target's sources are compiled several
# at a time. A name in an anonymous namespace therefore has to be unique within its target.
option(CMAKE_UNITY_BUILD "Compile a target's sources several at a time" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 10 CACHE STRING "More is quicker from clean, and slower after an edit")

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)
# GCC takes a source that is compiled with others for a header.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
# The programs do not depend on where the tree lies, so checkouts share a compiler cache.
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
# A fused multiply-add rounds differently, so the digest would depend on the processor.
add_compile_options(-ffp-contract=off)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  add_compile_options(-fsigned-char) # As on x86-64, for the same reason.
endif()
# Lazy binding would run the dynamic linker, with its lock, inside a tick.
add_link_options(LINKER:-z,now)

if(ORRERY_SANITIZE)
  add_compile_options(-fsanitize=${ORRERY_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${ORRERY_SANITIZE})
  # The tests start our programs thousands of times, and each start would relocate all their checks.
  set(ORRERY_FIXED_ADDRESS -no-pie)
  # GCC and Clang tell of their sanitizers in different ways.
  add_compile_definitions(ORRERY_SANITIZED)
  if(ORRERY_SANITIZE STREQUAL thread)
    add_compile_definitions(ORRERY_TSAN)
  elseif(ORRERY_SANITIZE MATCHES "^address,undefined" AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    # Nearly every line checks a pointer, and the texts for those reports would be most of what a
    # program loads at its start. So these checks trap. Nothing looks for a use after return anyway.
    set(lean -fsanitize-trap=null,alignment -fsanitize-address-use-after-return=never
             -fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/unchecked-pointers.txt)
    add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${lean}>")
  endif()
endif()

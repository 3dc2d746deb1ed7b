file(GLOB sources CONFIGURE_DEPENDS targets/*.cpp)
add_library(fuzz_targets STATIC EXCLUDE_FROM_ALL ${sources})
target_include_directories(fuzz_targets PUBLIC ..)
target_link_libraries(fuzz_targets PUBLIC orrery_daemon)
target_compile_definitions(fuzz_targets PUBLIC SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
target_compile_options(fuzz_targets PRIVATE -O0)

# A seed that has DWARF.
add_executable(fuzz_elf_seed EXCLUDE_FROM_ALL ../emulator/debugged.c)
target_compile_definitions(fuzz_elf_seed PRIVATE HOSTED)
target_compile_options(fuzz_elf_seed PRIVATE -g -w -fno-sanitize=all)
target_link_options(fuzz_elf_seed PRIVATE -fno-sanitize=all)
add_dependencies(fuzz_targets fuzz_elf_seed)
target_compile_definitions(fuzz_targets PRIVATE ELF_SEED="$<TARGET_FILE:fuzz_elf_seed>")

orrery_test(fuzz_targets)

add_library(fuzz_entry OBJECT EXCLUDE_FROM_ALL fuzzer/entry.cpp)
target_link_libraries(fuzz_entry PUBLIC fuzz_targets)
if(ORRERY_SANITIZE MATCHES fuzzer-no-link)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_entry)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()

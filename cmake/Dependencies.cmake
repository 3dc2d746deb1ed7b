# Everything comes from the system; scripts/packages lists the Debian names.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CycloneDDS REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(tl-expected REQUIRED)
find_package(utf8cpp REQUIRED)
find_package(yaml-cpp REQUIRED) # Only to migrate run files of format 1.
find_path(ASIO_INCLUDE_DIR asio.hpp REQUIRED)
add_library(orrery_asio INTERFACE)
target_include_directories(orrery_asio SYSTEM INTERFACE ${ASIO_INCLUDE_DIR})
if(ORRERY_SANITIZE STREQUAL thread AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # Asio uses fences, which GCC warns that TSan cannot follow. None of our data relies on them.
  target_compile_options(orrery_asio INTERFACE -Wno-tsan)
endif()

pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(elf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp>=2.5.1)
pkg_check_modules(sleef REQUIRED IMPORTED_TARGET sleef>=3.5)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3>=3.37)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

add_executable(unix_echo unix_echo.cpp)
add_dependencies(benchmarks unix_echo)

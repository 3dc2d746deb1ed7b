add_executable(jpss_decoder jpss_decoder.c)
add_executable(packet_sums row_packets.cpp)
target_link_libraries(packet_sums PRIVATE Orrery::packets fmt::fmt)
add_dependencies(benchmarks jpss_decoder packet_sums)

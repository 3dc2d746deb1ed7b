// Usage: packet_sums DATABASE FILE TIMES
//
// Decodes a file of space packets so many times from memory, and prints the sum of each number's
// values, in the order of the first packet.

#include <fstream>
#include <iterator>

#include <fmt/core.h>

#include "orrery/core/bytes.hpp"
#include "orrery/mission/decoder.hpp"
#include "orrery/packets/database_file.hpp"

using namespace orrery;

namespace {

std::string_view first_packet(std::string_view bytes) {
  return bytes.substr(0, 7 + load<std::uint16_t, std::endian::big>(bytes, 4));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    fmt::print(stderr, "usage: packet_sums DATABASE FILE TIMES\n");
    return 2;
  }
  const auto database = read_database_files(argv[1]).and_then(parse_database).value();
  std::ifstream file(argv[2], std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  mission::Decoder decoder(database, {});
  std::vector<double> sums(database.parameters.size());
  for (auto times = std::stol(argv[3]); times > 0; --times) {
    for (std::string_view rest = bytes; !rest.empty();) {
      const auto packet = first_packet(rest);
      rest.remove_prefix(packet.size());
      if (const auto decoded = decoder.decode(packet); decoded.is_usable()) {
        for (const auto& reading : decoded.readings) {
          if (const auto value = decoder.value_of(reading)) {
            sums[index_of(reading.parameter)] += real_of(*value);
          }
        }
      }
    }
  }
  for (const auto& reading : decoder.decode(first_packet(bytes)).readings) {
    fmt::print("{:.17g}\n", sums[index_of(reading.parameter)]);
  }
}

// The tables of a SCOS-2000 MIB, and packets decoded and encoded by them.

#include <algorithm>

#include "fuzz/targets/mission_database.hpp"
#include "orrery/mib/reader.hpp"
#include "orrery/system/text_file.hpp"

namespace orrery::fuzz {
namespace {

/// A line such as `@pcf` begins a table, and a bar stands for a tab.
bool read_mib(std::string_view input) {
  auto [text, packet] = database_and_packet(input);
  mission::Files files{.path = "fuzzed", .is_folder = true};
  auto* table = &files.contents["pid.dat"];
  while (!text.empty()) {
    std::string line(take_line(text));
    std::ranges::replace(line, '|', '\t');
    if (line.starts_with('@')) {
      table = &files.contents[printable(line.substr(1)) + ".dat"];
    } else {
      table->append(line).push_back('\n');
    }
  }
  return try_database(mib::read(files), packet);
}

Inputs mib_seeds() {
  using namespace std::string_literals;
  return {content_of(in_tree("test/fuzz/seeds/telemetry.mib")) +
              "\0\x08\x65\xC0\x00\x00\x09\x20\x05\x01\x02\x07\x08\x01z\x00\x01"s,
          content_of(in_tree("test/fuzz/seeds/commands.mib")) +
              "\0\x18\x65\xC0\x00\x00\x09\x29\x08\x01\x01\x11\x01\x40\x00\x00\x00"s};
}

}  // namespace

Target mib_target() {
  return {"mib", read_mib, mib_seeds};
}

}  // namespace orrery::fuzz

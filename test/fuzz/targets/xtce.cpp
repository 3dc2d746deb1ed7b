// XTCE files, and packets decoded and encoded by them.

#include "fuzz/targets/mission_database.hpp"
#include "orrery/xtce/reader.hpp"

namespace orrery::fuzz {
namespace {

bool read_xtce(std::string_view input) {
  const auto [text, packet] = database_and_packet(input);
  return try_database(xtce::read(text, "fuzzed.xml"), packet);
}

Inputs xtce_seeds() {
  using namespace std::string_literals;
  return {
      content_of(in_tree("test/fuzz/seeds/telemetry.xml")) +
          "\0\x01\x02\x00\x10\x20\x03\x00\x11\x21\x02hi\x00x\x00\x00\x12\x34"s,
      content_of(in_tree("test/fuzz/seeds/commands.xml")) + "\0\xEB\x90\x07\x02\x01\x02\x80z\x00"s};
}

}  // namespace

Target xtce_target() {
  return {"xtce", read_xtce, xtce_seeds};
}

}  // namespace orrery::fuzz

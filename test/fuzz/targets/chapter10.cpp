// A Chapter 10 recording.

#include "chapter10/recordings.hpp"
#include "fuzz/targets/target.hpp"
#include "orrery/chapter10/summary.hpp"

namespace orrery::fuzz {
namespace {

using chapter10::HandMade;

bool is_recording(const std::string& bytes) {
  const chapter10::Reading reading(bytes);
  chapter10::Summary summary;
  for (const auto& record : reading.records) {
    summary.add(record);
    require(!record.date || !record.date->text().empty(), "a date can be written");
  }
  for (const auto& damage : reading.damage) {
    require(damage.offset <= bytes.size(), "damage lies in the file: " + damage.describe());
  }
  return reading.error.empty() && reading.damage.empty() && summary.total.messages > 0;
}

/// A fuzzer seldom guesses a checksum. So this makes sound packets of pieces that each begin with a
/// size, a type, flags and the top of a counter.
std::string framed(std::string_view pieces) {
  std::string packets;
  for (unsigned sequence = 0; pieces.size() >= 4; ++sequence) {
    const auto byte = [&](std::size_t index) { return static_cast<std::uint8_t>(pieces[index]); };
    const std::string data(pieces.substr(4, byte(0)));
    const auto counter = std::uint64_t{byte(3)} << 40U;
    packets += HandMade{data, byte(1), byte(2), counter, counter << 16U, sequence}.bytes();
    pieces.remove_prefix(4 + data.size());
  }
  return packets;
}

bool read_recording(std::string_view input) {
  const bool is_whole = is_recording(std::string(input));
  return is_recording(framed(input)) || is_whole;
}

Inputs chapter10_seeds() {
  const auto date = chapter10::write_date(std::chrono::hours(500'000));
  const auto messages = chapter10::count_word(1) + chapter10::one_word_message(100);
  const auto piece = [](char type, const std::string& data) {
    return std::string{static_cast<char>(data.size()), type, 3, 0} + data;
  };
  const auto pieces = piece(0x11, {date.begin(), date.end()}) + piece(0x19, messages);
  return {pieces, framed(pieces)};
}

}  // namespace

Target chapter10_target() {
  return {"chapter10", read_recording, chapter10_seeds};
}

}  // namespace orrery::fuzz

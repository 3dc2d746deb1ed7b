// The descriptions of units, and bytes from a line read by them.

#include "fuzz/targets/target.hpp"
#include "orrery/config/documents.hpp"
#include "orrery/core/text.hpp"
#include "orrery/icd/deframer.hpp"
#include "orrery/icd/description.hpp"

namespace orrery::fuzz {
namespace {

/// Reads each frame as each message, and writes that again.
class EchoingUnit final : public icd::Deframer::Listener {
 public:
  explicit EchoingUnit(const icd::Description& description) : description_(description) {}

  Layout::Unpacked measure(std::string_view bytes) override {
    const auto& first = description_.messages.front();
    numbers_.resize(first.items.size());
    return first.format->read(bytes, numbers_);
  }

  void take(std::string_view bytes) override {
    for (const auto& message : description_.messages) {
      numbers_.assign(message.items.size(), std::nullopt);
      message.format->read(bytes, numbers_);
      for (auto& number : numbers_) {
        number = number.value_or(std::int64_t{0});
      }
      std::vector<char> room(message.format->most_size());
      const auto written = message.format->write(numbers_, room);
      require(description_.framing.frame_of(written).size() <=
                  description_.framing.most_size(room.size()),
              "a frame is no larger than was reckoned");
    }
  }

  void drop(std::size_t /*bytes*/, std::string_view /*cause*/) override {}

 private:
  const icd::Description& description_;
  std::vector<std::optional<Number>> numbers_;
};

/// An input is a description, and then after a zero byte what comes from the line.
bool read_icd(std::string_view input) {
  const auto zero = std::min(input.find('\0'), input.size());
  Documents documents;
  Mistakes mistakes;
  documents.substitute("/fuzzed.icd.yaml", std::string(input.substr(0, zero)));
  const auto root = documents.open("/fuzzed.icd.yaml", mistakes);
  const auto description =
      root ? icd::read_description(*root, {.has_frames = false, .address = 3}) : std::nullopt;
  for (const auto& mistake : mistakes.sorted()) {
    require(is_utf8(mistake.describe()), "a mistake is text: " + printable(mistake.message));
  }
  if (!description || !mistakes.empty()) {
    require(!mistakes.empty(), "a description is refused with a cause");
    return false;
  }
  EchoingUnit unit(*description);
  icd::Deframer deframer(description->framing, unit);
  for (const auto& message : description->messages) {
    unit.take(input.substr(std::min(zero + 1, input.size())));
    deframer.feed(description->framing.frame_of(message.example));
  }
  deframer.feed(input.substr(zero));
  deframer.flush();
  return true;
}

}  // namespace

Target icd_target() {
  return {"icd", read_icd, [] {
            using namespace std::string_literals;
            return Inputs{content_of(in_tree("examples/units/wheel.icd.yaml")) + "\0\xEB\x90\x03"s,
                          content_of(in_tree("examples/units/gnss.icd.yaml")) + "\0$GPGGA,1,2\r\n"s,
                          content_of(in_tree("examples/attitude_control/gyro.icd.yaml")),
                          content_of(in_tree("examples/attitude_control/star_tracker.icd.yaml"))};
          }};
}

}  // namespace orrery::fuzz

#pragma once

#include <cmath>
#include <memory>
#include <span>

#include "orrery/core/state_archive.hpp"
#include "orrery/mission/reading.hpp"

namespace orrery::mission {

enum class Outcome : std::uint8_t {
  whole,
  too_long,     ///< All its values are there, and more bytes follow.
  too_short,    ///< The values that its bytes hold are there.
  unknown,      ///< Only an abstract container, or none, describes it.
  bad_crc,      ///< No value of it can be trusted.
  unsupported,  ///< It goes on with something that the database has a flaw for.
};

inline constexpr std::array<std::string_view, 6> outcome_names{"whole",   "long",    "short",
                                                               "unknown", "bad_crc", "unsupported"};

/// It is good until the decoder's next packet, and as long as the bytes are.
struct Decoded {
  Outcome outcome = Outcome::unknown;
  std::optional<ContainerId> container{};  ///< The last that applied and is not abstract.
  std::span<const Reading> readings{};
  std::size_t bits = 0;           ///< That the container takes, as far as it was read.
  const Mistake* flaw = nullptr;  ///< Why it is `unsupported`.

  [[nodiscard]] bool is_usable() const noexcept { return outcome <= Outcome::too_long; }
};

/// Finds the container and the values of packets that go one way. Once made, it does not allocate.
///
/// Of several containers that apply, it takes the one with the most criteria and constants; then
/// one that gives a whole packet; and then the first.
class Decoder {
 public:
  struct Options {
    Direction direction = Direction::telemetry;
    /// Only it and those derived from it are tried, from its topmost base on. On the way to it,
    /// a comparison with a parameter that has no value yet holds.
    std::optional<ContainerId> root{};
    std::optional<PacketCrc> crc{};  ///< In place of what the database says.
  };

  /// The database outlives it.
  Decoder(const Database& database, const Options& options);
  Decoder(Decoder&& other) noexcept;
  ~Decoder();

  Decoded decode(std::string_view packet) noexcept;

  /// The size of the packet that those bytes begin with, on a line that has no framing: as its
  /// header says if it is a space packet, and otherwise as its container does. It is zero if more
  /// bytes are needed, and nothing if no known packet begins so. It remembers no value.
  std::optional<std::size_t> measure(std::string_view bytes) noexcept;

  // For a reading of the last packet.

  /// Of a number or a flag, before any calibration.
  [[nodiscard]] Number raw_of(const Reading& reading) const noexcept;
  /// Nothing if it has a flaw or is not valid, or its calibration does not reach that raw value.
  [[nodiscard]] std::optional<Number> value_of(const Reading& reading) const noexcept {
    // A variant that is returned from a call goes through memory, which costs more than the work.
    if (reading.form == Reading::Form::whole) {
      return static_cast<std::int64_t>(reading.raw);
    }
    if (reading.form == Reading::Form::single) {
      return double{std::bit_cast<float>(static_cast<std::uint32_t>(reading.raw))};
    }
    if (reading.form == Reading::Form::signed_whole) {
      return signed_value_of(reading);
    }
    if (reading.form == Reading::Form::real) {
      if (const auto real = real_value_of(reading); !std::isnan(real)) {
        return real;
      }
    }
    return any_value_of(reading);
  }
  /// Of a blob, or of a text without its length, terminator and padding. Good until the next call.
  [[nodiscard]] std::string_view bytes_of(const Reading& reading) noexcept;
  /// The gravest limit that it is beyond, or null.
  [[nodiscard]] const Limit* broken_limit(const Reading& reading) const noexcept;
  /// It has a value, and that is outside its valid ranges.
  [[nodiscard]] bool is_out_of_range(const Reading& reading) const noexcept;

  /// The values of earlier packets that criteria refer to.
  void transfer(StateArchive& archive);

 private:
  struct State;

  [[nodiscard]] std::size_t context_of(const Reading& reading) const noexcept;
  [[nodiscard]] std::int64_t signed_value_of(const Reading& reading) const noexcept;
  [[nodiscard]] double real_value_of(const Reading& reading) const noexcept;
  [[nodiscard]] std::optional<Number> any_value_of(const Reading& reading) const noexcept;

  std::unique_ptr<State> state_;
};

}  // namespace orrery::mission

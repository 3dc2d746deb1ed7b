#pragma once

#include <memory>
#include <span>

#include "orrery/core/state_archive.hpp"
#include "orrery/mission/database.hpp"

namespace orrery::mission {

/// One value in a packet.
struct Reading {
  ParameterId parameter;
  std::uint32_t start;  ///< Its first bit.
  std::uint64_t raw;    ///< Its bits; or for a text or a blob, how many it has.
};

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
class Decoder {
 public:
  struct Options {
    Direction direction = Direction::telemetry;
    std::optional<ContainerId> root{};  ///< By default each container without a base is tried.
    std::optional<PacketCrc> crc{};     ///< In place of what the database says.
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
  /// Nothing if it has a flaw, or its calibration does not reach that raw value.
  [[nodiscard]] std::optional<Number> value_of(const Reading& reading) const noexcept;
  /// Of a blob, or of a text without its length, terminator and padding. Good until the next call.
  [[nodiscard]] std::string_view bytes_of(const Reading& reading) noexcept;
  /// The gravest limit that it is beyond, or null.
  [[nodiscard]] const Limit* broken_limit(const Reading& reading) const noexcept;

  /// The values of earlier packets that criteria refer to.
  void transfer(StateArchive& archive);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace orrery::mission

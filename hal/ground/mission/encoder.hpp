#pragma once

#include <map>
#include <memory>
#include <span>

#include "orrery/mission/database.hpp"

namespace orrery::mission {

/// Makes the packets of one container. Once made, it does not allocate.
class Encoder {
 public:
  /// Gives the values that the container does not fix.
  class Source {
   public:
    /// A raw value that is sent as it is, since a Number cannot hold all of 64 unsigned bits.
    struct Bits {
      std::uint64_t raw;
    };

    struct Given {
      std::variant<Number, std::string_view, Bits> value;
      bool is_raw = false;
    };

    virtual ~Source() = default;

    /// `item` counts the times that this packet has asked for that parameter. Without a value, the
    /// parameter's initial one is sent, or else zero. It is also asked, before all else, for item 0
    /// of a parameter that chooses a calibration, or that is referred to and is not in the packet.
    virtual std::optional<Given> value(ParameterId parameter, std::size_t item) noexcept = 0;

    /// The value is out of its range, or does not fit its bits. The nearest that fits its bits
    /// is sent.
    virtual void note_misfit(ParameterId parameter, std::size_t item) noexcept = 0;
  };

  /// The database outlives it. A container with a flaw is refused with that, and so is one that
  /// has no last field for its CRC. `crc` takes the place of what the database says.
  static Result<Encoder> make(const Database& database, ContainerId container,
                              std::optional<PacketCrc> crc = {});

  Encoder(Encoder&& other) noexcept;
  ~Encoder();

  /// The bytes as the database gives them, and their number. finish() makes them a packet to send.
  Attempt<std::size_t> encode(Source& source, std::span<char> room) noexcept;

 private:
  struct State;
  explicit Encoder(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

/// What a link adds to the bytes that a database gives.
struct Finish {
  bool is_space_packet = false;  ///< Its length and its sequence count are filled in.
  PacketCrc crc = PacketCrc::none;
  std::uint16_t sequence = 0;
};

/// For the packets of that container. `crc` takes the place of what the database says.
Finish finish_of(const Database& database, ContainerId container,
                 std::optional<PacketCrc> crc = {});

/// The packet is the first `size` bytes of `room`, which has two more. Returns its new size.
std::size_t finish(std::span<char> room, std::size_t size, const Finish& how) noexcept;

/// As a user types them, by name: a number, a label, a text, or a blob in hexadecimal. A list has
/// several. `NAME.raw` gives the raw value.
using Arguments = std::map<std::string, std::vector<std::string>>;

/// Refuses an argument that is unknown, fixed, missing, beyond its range or too large for its bits.
/// One that counts a list, or gives the size of a text, may be left out. `crc` is as above.
Result<std::string> encode_command(const Database& database, ContainerId command,
                                   const Arguments& arguments, std::optional<PacketCrc> crc = {});

}  // namespace orrery::mission

#pragma once

#include "orrery/core/result.hpp"
#include "orrery/pus/cuc_time.hpp"
#include "orrery/pus/fields.hpp"
#include "orrery/pus/messages.hpp"

// PUS-C (ECSS-E-ST-70-41C) in CCSDS space packets (CCSDS 133.0-B). Nothing here allocates.
namespace orrery::pus {

template <class T = void>
using Verdict = tl::expected<T, Failure>;

inline tl::unexpected<Failure> rejection(Failure why) {
  return tl::unexpected<Failure>(why);
}

/// The one above is for idle packets.
inline constexpr std::uint16_t max_apid = 0x7FE;
inline constexpr std::uint16_t max_sequence = 0x3FFF;

/// What a packet leaves for a telecommand's data, beside its headers and its CRC.
inline constexpr std::size_t max_telecommand_data = Packet::capacity - 13;

/// The reports of success that a telecommand asks for.
namespace acknowledge {
inline constexpr std::uint8_t acceptance = 1;
inline constexpr std::uint8_t start = 2;
inline constexpr std::uint8_t completion = 8;
inline constexpr std::uint8_t all = 15;
}  // namespace acknowledge

struct TelecommandHeader {
  std::uint16_t apid = 0;
  std::uint16_t sequence = 0;  ///< Wraps at 14 bits.
  MessageType type{};
  std::uint8_t acknowledgements = acknowledge::all;
  std::uint16_t source = 0;

  bool operator==(const TelecommandHeader&) const = default;
};

struct TelemetryHeader {
  std::uint16_t apid = 0;
  std::uint16_t sequence = 0;  ///< Wraps at 14 bits.
  MessageType type{};
  std::uint16_t count = 0;  ///< Of the messages of this type to this destination.
  std::uint16_t destination = 0;
  CucTime time{};

  bool operator==(const TelemetryHeader&) const = default;
};

/// A view of a sound packet.
template <class Header>
struct Message {
  Header header;
  Bytes data;
};

/// CRC-16 with the polynomial 0x1021, from 0xFFFF. It is zero over a sound packet.
std::uint16_t crc_of(Bytes bytes) noexcept;

/// The headers of a packet. Put its data after them, and then finish() it.
Packet begin_packet(const TelecommandHeader& header) noexcept;
Packet begin_packet(const TelemetryHeader& header) noexcept;

/// Fills in the length, and appends the CRC.
Packet& finish(Packet& packet) noexcept;

Verdict<Message<TelecommandHeader>> read_telecommand(Bytes bytes) noexcept;
Verdict<Message<TelemetryHeader>> read_telemetry(Bytes bytes) noexcept;

/// What a verification report calls a telecommand by: its first four bytes, or as many as it has.
std::uint32_t request_id(Bytes telecommand) noexcept;

}  // namespace orrery::pus

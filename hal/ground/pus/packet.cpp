#include "orrery/pus/packet.hpp"

#include "orrery/core/crc.hpp"

namespace orrery::pus {
namespace {

constexpr std::size_t primary_header_size = 6;
constexpr std::size_t length_offset = 4;
constexpr std::size_t crc_size = 2;

// The bits above the APID: version 0, the packet's type, and that it has a secondary header.
constexpr unsigned telecommand_bits = 0x1800;
constexpr unsigned telemetry_bits = 0x0800;
constexpr unsigned apid_mask = 0x07FF;

constexpr unsigned unsegmented = 0xC000;
constexpr unsigned pus_c = 0x20;
constexpr unsigned low_nibble = 0x0F;

/// As far as the two kinds of packet are alike.
template <class Header>
Packet begin_alike(const Header& header, unsigned kind_bits, unsigned flags) {
  Packet packet;
  packet.put(static_cast<std::uint16_t>(kind_bits | (header.apid & apid_mask)))
      .put(static_cast<std::uint16_t>(unsegmented | header.sequence))
      .put(std::uint16_t{0})
      .put(static_cast<std::uint8_t>(pus_c | (flags & low_nibble)))
      .put(static_cast<std::uint16_t>(header.type));
  return packet;
}

/// `read_rest(header, flags, fields)` reads what follows the message type.
template <class Header, class ReadRest>
Verdict<Message<Header>> read_message(Bytes bytes, unsigned kind_bits, ReadRest read_rest) {
  FieldReader fields(bytes);
  const auto identity = fields.take<std::uint16_t>();
  const auto sequence = fields.take<std::uint16_t>();
  const auto length = fields.take<std::uint16_t>();
  const auto version = fields.take<std::uint8_t>();
  Header header{static_cast<std::uint16_t>(identity & apid_mask),
                static_cast<std::uint16_t>(sequence & max_sequence),
                static_cast<MessageType>(fields.take<std::uint16_t>())};
  read_rest(header, static_cast<std::uint8_t>(version & low_nibble), fields);

  if (fields.rest().size() < crc_size || bytes.size() != primary_header_size + length + 1) {
    return rejection(Failure::bad_length);
  }
  if (crc_of(bytes) != 0) {
    return rejection(Failure::bad_crc);
  }
  if ((identity & ~apid_mask) != kind_bits || (sequence & unsegmented) != unsegmented ||
      (version & ~low_nibble) != pus_c) {
    return rejection(Failure::bad_header);
  }
  return Message<Header>{header, fields.rest().first(fields.rest().size() - crc_size)};
}

}  // namespace

std::uint16_t crc_of(Bytes bytes) noexcept {
  return static_cast<std::uint16_t>(crc16_ccitt.of(bytes));
}

Packet begin_packet(const TelecommandHeader& header) noexcept {
  return begin_alike(header, telecommand_bits, header.acknowledgements).put(header.source);
}

Packet begin_packet(const TelemetryHeader& header) noexcept {
  return begin_alike(header, telemetry_bits, 0)
      .put(header.count)
      .put(header.destination)
      .put(header.time.preamble)
      .put(header.time.seconds)
      .put(header.time.fraction);
}

Packet& finish(Packet& packet) noexcept {
  const auto following = packet.bytes().size() + crc_size - primary_header_size;
  packet.put_at(length_offset, static_cast<std::uint16_t>(following - 1));
  return packet.put(crc_of(packet.bytes()));
}

Verdict<Message<TelecommandHeader>> read_telecommand(Bytes bytes) noexcept {
  return read_message<TelecommandHeader>(
      bytes, telecommand_bits,
      [](TelecommandHeader& header, std::uint8_t flags, FieldReader& fields) {
        header.acknowledgements = flags;
        header.source = fields.take<std::uint16_t>();
      });
}

Verdict<Message<TelemetryHeader>> read_telemetry(Bytes bytes) noexcept {
  return read_message<TelemetryHeader>(
      bytes, telemetry_bits,
      [](TelemetryHeader& header, std::uint8_t /*time_status*/, FieldReader& fields) {
        header.count = fields.take<std::uint16_t>();
        header.destination = fields.take<std::uint16_t>();
        header.time = {fields.take<std::uint8_t>(), fields.take<std::uint32_t>(),
                       fields.take<std::uint16_t>()};
      });
}

std::uint32_t request_id(Bytes telecommand) noexcept {
  FieldReader fields(telecommand);
  std::uint32_t id = 0;
  for (std::size_t index = 0; index < sizeof id; ++index) {
    id = id << 8U | fields.take<std::uint8_t>();
  }
  return id;
}

}  // namespace orrery::pus
